"""Going on after the secret key is lost. Only what it encrypted is lost with it."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import transaction
from django.db.models import Field, Model, QuerySet

from swarmstudio import environment, secret_key
from swarmstudio.database import prepare
from swarmstudio.errors import Refused


def unreadable() -> list[str]:
    """What `reset` would drop, a line for each."""
    _require_lost()
    return [
        f"{row._meta.verbose_name} {row}{_whose(row)}{': its credentials' if field.blank else ''}"
        for field, rows in _sealed()
        for row in rows
    ]


def reset() -> None:
    """Drops all that the lost key encrypted, and takes SWARMSTUDIO_SECRET_KEY or else a new key as the database's."""
    with prepare.alone():
        _require_lost()
        # The file comes first: a crash before the commit then leaves the key as lost as it was, to be reset again.
        if not environment.text("SWARMSTUDIO_SECRET_KEY"):
            settings.SECRET_KEY = secret_key.replace(settings.DATA_DIR, secret_key.generate())
        with transaction.atomic():
            for field, rows in _sealed():
                if field.blank:
                    rows.update(**{field.name: ""})
                else:
                    rows.delete()
            prepare.forget_key()
            prepare.check_key()


def _require_lost() -> None:
    if prepare.key_fits():
        raise Refused("The secret key is the database's own, so nothing is lost and nothing was changed.")


def _sealed() -> Iterator[tuple["Field[Any, Any]", QuerySet[Model]]]:
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            if field.name.startswith("sealed"):
                yield field, model._base_manager.exclude(**{field.name: ""})


def _whose(row: Model) -> str:
    return f" of {owner}" if (owner := getattr(row, "owner", None)) else ""
