"""Every change of the studio's encoder."""

import asyncio

from django.contrib.auth.models import User
from django.db import transaction

from designer.encoder import choice
from designer.encoder.models import BUILT_IN, EncoderChoice
from swarmstudio.accounts import audit
from swarmstudio.encoders import EncoderError, built_in, download
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox

FETCH_JOB = "encoder.fetch"


def choose(admin: User | None, name: str) -> None:
    """An empty name leaves the studio without one. Any other must first encode a word."""
    if name == BUILT_IN and not choice.built_in().is_fetched:
        raise Refused("Fetch the built-in encoder first.")
    if name and name != BUILT_IN:
        try:
            asyncio.run(choice.named(name).encode(["test"]))
        except EncoderError as error:
            raise Refused(f"{name} cannot be the encoder. {error}") from None
    with transaction.atomic():
        outbox.cancel(FETCH_JOB, BUILT_IN)
        _use(admin, name)


def fetch(admin: User | None) -> None:
    """Download the built-in encoder to this machine, and use it."""
    _download()
    choose(admin, BUILT_IN)


@transaction.atomic
def start_fetch(admin: User) -> None:
    """Have a worker do so."""
    if not built_in.is_installed():
        raise Refused(built_in.NOT_INSTALLED)
    _store(fetching=True, problem="")
    outbox.add(FETCH_JOB, BUILT_IN, {"admin": admin.id})


def finish_fetch(admin_id: int) -> None:
    """An encoder that was chosen during the download stays."""
    try:
        _download()
    except Refused as refused:
        fail_fetch(refused.message)
        return
    with transaction.atomic():
        if EncoderChoice.objects.filter(fetching=True).update(fetching=False):
            _use(User.objects.filter(pk=admin_id).first(), BUILT_IN)


def fail_fetch(problem: str) -> None:
    EncoderChoice.objects.filter(fetching=True).update(fetching=False, problem=problem)


def _download() -> None:
    try:
        download.fetch(choice.built_in())
    except EncoderError as error:
        raise Refused(str(error)) from None


def _use(admin: User | None, name: str) -> None:
    if choice.stored().name != name:
        audit.record(admin, audit.Action.DEFAULT_MODEL, f"encoder: {name or 'none'}")
    _store(name=name, fetching=False, problem="")


def _store(**fields: object) -> None:
    EncoderChoice.objects.update_or_create(pk=1, defaults=fields)
