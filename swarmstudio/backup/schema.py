"""What the tables look like: now, or in the release that made a backup."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.apps.registry import Apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader


def current() -> list[str]:
    """The last migration of each app, which together fix what the tables look like."""
    return sorted(f"{app}.{name}" for app, name in MigrationLoader(None).graph.leaf_nodes())


def knows(migrations: Sequence[str]) -> bool:
    return set(_by_app(migrations).items()).issubset(MigrationLoader(None).graph.nodes)


@contextmanager
def as_of(migrations: Sequence[str]) -> Iterator[Apps]:
    """Takes the tables back to these migrations and gives their models. Rows put in are upgraded on the way out."""
    then, executor = _by_app(migrations), MigrationExecutor(connection)
    executor.migrate([(app, then.get(app)) for app, _ in executor.loader.graph.leaf_nodes()])
    yield executor.loader.project_state(list(then.items())).apps
    call_command("migrate", verbosity=0, interactive=False)


def _by_app(migrations: Sequence[str]) -> dict[str, str]:
    return {app: name for app, _, name in (migration.partition(".") for migration in migrations)}
