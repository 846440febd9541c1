"""Every connection there is: those that admins added, and those that the environment gives."""

from django.db.models import QuerySet

from designer.connections.models import Connection
from swarmstudio.database.prepared import prepared
from swarmstudio.providers import variables
from swarmstudio.providers.registry import Preset


def connections() -> dict[str, Connection]:
    """By name. One from the environment is unsaved until something is stored about it."""
    given = {name: _given_by(preset) for name, preset in variables.presets().items()}
    stored = {row.name: row for row in _stored() if not row.from_environment or row.name in given}
    return dict(sorted((given | stored).items()))


def saved(connection: Connection) -> Connection:
    """The connection with a row of its own, which prices, limits and downloads need."""
    if connection.pk:
        return connection
    fields = {name: getattr(connection, name) for name in ("preset", "provider", "max_calls", "from_environment")}
    return Connection.objects.get_or_create(name=connection.name, defaults=fields)[0]


def _given_by(preset: Preset) -> Connection:
    return Connection(
        name=preset.name,
        preset=preset.name,
        provider=preset.provider,
        max_calls=preset.max_calls,
        from_environment=True,
    )


@prepared
def _stored() -> QuerySet[Connection]:
    return Connection.objects.all()
