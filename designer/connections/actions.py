"""Every change to connections, defaults, prices and caps."""

import asyncio
import json
from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils import timezone

from designer.connections import catalog, directory
from designer.connections.models import Connection, DefaultModel, DeletedConnection, SpendCap
from swarmstudio import vault
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.errors import Refused
from swarmstudio.providers import TokenPrice, faults
from swarmstudio.providers.extras import Extras
from swarmstudio.providers.names import MAX_MODEL_NAME
from swarmstudio.providers.registry import Preset, server_at
from swarmstudio.providers.server import ServerFault

MAX_LISTED = 2000


def add_connection(preset: Preset, name: str, url: str, key: str, max_calls: int | None, extras: Extras) -> Connection:
    try:
        with transaction.atomic():
            if name not in directory.connections():
                Connection.objects.filter(name=name, from_environment=True).delete()
            return Connection.objects.create(
                name=name,
                preset=preset.name,
                provider=preset.provider,
                url=url,
                sealed_key=vault.seal(key) if key else "",
                sealed_extras=_sealed(extras, url),
                max_calls=max_calls,
            )
    except IntegrityError:
        raise Refused(f"There is already a connection named {name}.", 409, "conflict") from None


def change_address(connection: Connection, url: str, key: str, remove_key: bool) -> bool:
    """A stored key goes only to the address that it was entered for. Says whether one was dropped for that reason."""
    moved = url != connection.url
    dropped = moved and bool(connection.sealed_key) and not key and not remove_key
    if key or moved or remove_key:
        connection.sealed_key = vault.seal(key) if key else ""
    if moved:
        connection.url, connection.listed = url, []
    # Together, so that two admins saving at once cannot pair one's key with the other's address.
    connection.save(update_fields=["url", "sealed_key", "listed"])
    return dropped


def set_extras(connection: Connection, extras: Extras) -> None:
    connection.sealed_extras = _sealed(extras, connection.address)
    Connection.objects.filter(pk=directory.saved(connection).pk).update(sealed_extras=connection.sealed_extras)


def _sealed(extras: Extras, address: str) -> str:
    return vault.seal(json.dumps({"address": address, **asdict(extras)})) if extras != Extras() else ""


def limit_calls(connection: Connection, max_calls: int | None) -> None:
    Connection.objects.filter(pk=directory.saved(connection).pk).update(max_calls=max_calls)


@transaction.atomic
def delete_connection(connection: Connection) -> None:
    if connection.from_environment:
        raise Refused(f"{connection.name} comes from the environment; unset {' and '.join(connection.variables)}.")
    for default in DefaultModel.objects.all():
        if default.name.partition("/")[0] == connection.name:
            default.delete()
    DeletedConnection.objects.get_or_create(name=connection.name)
    connection.delete()


def check_connection(connection: Connection) -> Connection:
    """Ask the server for its models, and store them or what went wrong."""
    connection = directory.saved(connection)
    listed, problem = connection.listed, ""
    try:
        endpoint = catalog.usable_endpoint(connection)
        names = asyncio.run(server_at(endpoint).models())
        listed = sorted({name for name in names if name.isprintable() and 0 < len(name) <= MAX_MODEL_NAME})
    except Refused as refused:
        problem = refused.message
    except ServerFault as fault:
        problem = faults.explain(fault, endpoint)
    connection.listed, connection.problem, connection.tested = listed[:MAX_LISTED], problem, timezone.now()
    Connection.objects.filter(pk=connection.pk).update(
        listed=connection.listed, problem=problem, tested=connection.tested
    )
    return connection


def adopt_only_model(connection: Connection) -> str | None:
    """With no default yet and one model to choose from, there is nothing to ask. Gives the new default."""
    if len(connection.listed) != 1:
        return None
    name = f"{connection.name}/{connection.listed[0]}"
    return name if DefaultModel.objects.get_or_create(user=None, defaults={"name": name})[1] else None


def set_default_model(user: User | None, name: str) -> None:
    """For one user, or with None for the studio. An empty name takes the default away."""
    if not name:
        DefaultModel.objects.filter(user=user).delete()
        return
    if name != DRY_RUN:
        catalog.resolve(name)
    DefaultModel.objects.update_or_create(user=user, defaults={"name": name})


def set_price(connection: Connection, model: str, price: TokenPrice) -> None:
    directory.saved(connection).prices.update_or_create(model=model, defaults=asdict(price))


def set_cap(user: User | None, dollars: float | None) -> None:
    """For one user, or with None for everyone who has no cap of their own."""
    if dollars is None:
        SpendCap.objects.filter(user=user).delete()
    else:
        SpendCap.objects.update_or_create(user=user, defaults={"dollars": dollars})
