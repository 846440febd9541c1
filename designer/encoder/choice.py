"""Which encoder the studio uses. Nothing here loads one, or uses the network."""

from contextlib import suppress
from functools import partial

from django.conf import settings
from django.db.models import QuerySet

from designer.connections import catalog
from designer.encoder.metering import charged
from designer.encoder.models import BUILT_IN, EncoderChoice
from swarmstudio.database.prepared import first, prepared
from swarmstudio.encoders import Encoder
from swarmstudio.encoders.built_in import BuiltInEncoder
from swarmstudio.encoders.remote import RemoteEncoder
from swarmstudio.errors import Refused


def stored() -> EncoderChoice:
    return first(_stored()) or EncoderChoice(pk=1)


@prepared
def _stored() -> QuerySet[EncoderChoice]:
    return EncoderChoice.objects.filter(pk=1)


def current() -> Encoder | None:
    """None if none is chosen, or its connection is gone."""
    with suppress(Refused):
        return named(name) if (name := stored().name) else None
    return None


def named(name: str) -> Encoder:
    if name == BUILT_IN:
        return built_in()
    setup = catalog.resolve(name)
    return RemoteEncoder(setup.endpoint, setup.model, partial(charged, setup))


def built_in() -> BuiltInEncoder:
    return BuiltInEncoder(settings.DATA_DIR / "encoders")
