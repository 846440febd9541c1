"""Backing up the whole studio with its secret key, and restoring that into an empty one."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import IO

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction

from runs.models import Lease
from runs.store import ending
from swarmstudio import environment, secret_key
from swarmstudio.backup import archive, schema, tables
from swarmstudio.engine.ports import Stop
from swarmstudio.errors import Refused

_RESTORED = Stop(
    "cancelled",
    "The studio was restored from a backup made during this run. Its tools may have acted since, so it was stopped.",
)


def back_up(target: IO[bytes]) -> None:
    header = archive.Header(
        format="swarmstudio backup 1",
        version=version("swarmstudio"),
        migrations=schema.current(),
        secret_key=settings.SECRET_KEY,
    )
    with _one_moment():
        archive.write(target, header, tables.read_all())


def restore(source: IO[bytes], resume: bool) -> int:
    """All or nothing. Gives the number of runs that were under way, which are stopped unless they are to resume."""
    header, batches = archive.read(source)
    _check_fit(header)
    # SQLite changes a table inside a transaction only if its foreign key checks were turned off before it.
    with connection.constraint_checks_disabled(), transaction.atomic():
        if User.objects.exists():
            raise Refused("This studio already has users. Restore into a new data folder or an empty database.")
        with schema.as_of(header.migrations) as registry:
            tables.replace_all(registry, batches)
        under_way = list(Lease.objects.select_for_update().filter(waiting=False))
        for lease in () if resume else under_way:
            ending.end(lease, _RESTORED)
        _adopt_key(header.secret_key)
    return len(under_way)


@contextmanager
def _one_moment() -> Iterator[None]:
    """Every table as it was at one instant, while the studio goes on writing."""
    if connection.vendor == "sqlite":
        # Not atomic(), whose BEGIN IMMEDIATE would lock out every writer until the backup ends.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield


def _check_fit(header: archive.Header) -> None:
    if not schema.knows(header.migrations):
        raise Refused(f"This backup is from a later Swarm Studio. Upgrade to {header.version} or later, then restore.")
    if environment.text("SWARMSTUDIO_SECRET_KEY") not in ("", header.secret_key):
        raise Refused(
            "SWARMSTUDIO_SECRET_KEY is not the key of this backup. Unset it, and the backup's key is put in "
            f"{settings.DATA_DIR / 'secret_key'}."
        )


def _adopt_key(key: str) -> None:
    if key != settings.SECRET_KEY:
        # Another database in the same folder may still need the old key.
        secret_key.write(settings.DATA_DIR / f"secret_key.replaced-{secrets.token_hex(4)}", settings.SECRET_KEY)
        secret_key.write(settings.DATA_DIR / "secret_key", key)
