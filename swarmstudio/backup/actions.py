"""Backing up the whole studio with its secret key, and restoring that into an empty one."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import IO

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction

from swarmstudio import environment, secret_key
from swarmstudio.backup import archive, schema, tables
from swarmstudio.database import prepare
from swarmstudio.database.vendors import vendor
from swarmstudio.errors import Refused


def back_up(target: IO[bytes]) -> None:
    header = archive.Header(
        format="swarmstudio backup 1",
        version=version("swarmstudio"),
        migrations=schema.current(),
        secret_key=settings.SECRET_KEY,
    )
    with vendor().snapshot():
        archive.write(target, header, tables.read_all())


@contextmanager
def restoring(source: IO[bytes]) -> Iterator[None]:
    """All or nothing, whenever it is killed. The block sees the restored tables, and is part of the same commit."""
    header, batches = archive.read(source)
    _check_fit(header)
    _require_empty()
    with prepare.alone():
        _require_empty()
        # The key's file and the database cannot change in one step. Until the commit, any key fits the empty database.
        prepare.forget_key()
        # SQLite changes a table inside a transaction only if its foreign key checks were turned off before it.
        with connection.constraint_checks_disabled(), transaction.atomic():
            with schema.as_of(header.migrations) as registry:
                tables.replace_all(registry, batches)
            yield
            if header.secret_key != settings.SECRET_KEY:
                secret_key.replace(settings.DATA_DIR, header.secret_key)


def _require_empty() -> None:
    if User.objects.exists():
        raise Refused("This studio already has users. Restore into a new data folder or an empty database.")


def _check_fit(header: archive.Header) -> None:
    if not schema.knows(header.migrations):
        raise Refused(f"This backup is from a later Swarm Studio. Upgrade to {header.version} or later, then restore.")
    if environment.text("SWARMSTUDIO_SECRET_KEY") not in ("", header.secret_key):
        raise Refused(
            "SWARMSTUDIO_SECRET_KEY is not the key of this backup. Unset it, and the backup's key is put in "
            f"{settings.DATA_DIR / 'secret_key'}."
        )
