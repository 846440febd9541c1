"""What the rest of the studio asks about models. Nothing here uses the network."""

import re
from dataclasses import replace

from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet

from designer.connections import directory
from designer.connections.models import Connection, DefaultModel, DeletedConnection, SpendCap
from swarmstudio.database.prepared import first, prepared
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.providers import Endpoint, ModelSetup, TokenPrice, names, variables
from swarmstudio.providers.registry import PRESETS
from swarmstudio.text import shorten, storable

_OWN_FIRST = F("user").asc(nulls_last=True)
_NOT_FOR_CHAT = re.compile("embed|whisper|tts|dall-e|moderation|image|audio|realtime|transcribe|rerank")


def default_model(user: User) -> str:
    """The user's own default, else the studio's, else dry-run."""
    return first(_default_models(user.id)) or DRY_RUN


@prepared
def _default_models(user_id: int) -> QuerySet[DefaultModel, str]:
    chosen = DefaultModel.objects.filter(Q(user=user_id) | Q(user=None))
    return chosen.order_by(_OWN_FIRST).values_list("name", flat=True)


def lacks_a_default(user: User) -> bool:
    """Whether the studio has or once had a connection, and yet no default is chosen for this user."""
    if _default_models(user.id):
        return False
    return bool(directory.connections()) or Connection.objects.exists() or DeletedConnection.objects.exists()


def monthly_cap(user: User) -> float | None:
    """In US dollars: the user's own cap, else the one for everyone."""
    cap = first(_caps(user.id))
    return cap.dollars if cap else None


@prepared
def _caps(user_id: int) -> QuerySet[SpendCap]:
    return SpendCap.objects.filter(Q(user=user_id) | Q(user=None)).order_by(_OWN_FIRST)


def connection_names() -> set[str]:
    return set(directory.connections())


def model_choices() -> list[str]:
    """What each connection listed when it was last tested, the studio's default, and dry-run. Others may work too."""
    listed = [f"{name}/{model}" for name, row in directory.connections().items() for model in row.listed]
    defaults = DefaultModel.objects.filter(user=None).exclude(name=DRY_RUN).values_list("name", flat=True)
    return list(dict.fromkeys([*defaults, *listed, DRY_RUN]))


def chat_models() -> list[str]:
    """The listed models, less those whose names say that they embed, speak or draw."""
    return [name for name in model_choices() if name != DRY_RUN and not _NOT_FOR_CHAT.search(name.partition("/")[2])]


def resolve(name: str) -> ModelSetup:
    """How to call `connection/model`. The model dry-run has no setup, and is refused like any name without a slash."""
    connection_name, model = names.split(name)
    connections = directory.connections()
    if connection_name not in connections:
        raise names.not_connected(name, _remedy(connection_name))
    connection = connections[connection_name]
    endpoint, prices = usable_endpoint(connection), admin_prices(connection)
    return ModelSetup(
        connection=connection.name,
        provider=endpoint.provider,
        url=endpoint.url,
        key=endpoint.key,
        extras=endpoint.extras,
        model=model,
        price=prices.get(model, prices.get("")),
        max_calls=connection.max_calls,
    )


def admin_prices(connection: Connection) -> dict[str, TokenPrice]:
    """The prices that admins set, by model; "" stands for all the others."""
    rows = connection.prices.all() if connection.pk else ()
    return {row.model: TokenPrice(row.input, row.output, row.cached_input, row.cache_write) for row in rows}


def usable_endpoint(connection: Connection) -> Endpoint:
    """The form checks what admins type; what the environment gives is checked here."""
    if connection.from_environment:
        return replace(variables.endpoint(connection.kind), extras=connection.extras)
    return connection.endpoint


def _remedy(connection_name: str) -> str:
    preset = PRESETS.get(connection_name)
    variable = preset and (preset.key_variable or preset.url_variable)
    or_set = f", or set {variable}" if variable else ""
    known = ", ".join(directory.connections())
    return f'An admin can add one named "{shorten(storable(connection_name), 40)}" on the Models page{or_set}. ' + (
        f"The connections here are: {known}." if known else f"The model {DRY_RUN} needs none."
    )
