"""What is particular to PostgreSQL. `sqlite/vendor.py` has the same functions."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import Error, InterfaceError, OperationalError, connection, transaction

from swarmstudio.database.outages import Outage

_MIGRATION_LOCK = int.from_bytes(b"swarm")
_STATES = {
    "53100": Outage.FULL,
    "25006": Outage.READ_ONLY,  # a standby, as during a failover
    "25P03": Outage.DOWN,  # it ended the session of a process that froze in a transaction
    "55P03": Outage.DOWN,  # a lock was not free in time
}
# A lost connection, a deadlock, too few resources, a shutdown, and a fault of the server's system.
_PASSING_CLASSES = ("08", "40", "53", "57", "58")


def outage(error: Error) -> Outage | None:
    state = getattr(error.__cause__, "sqlstate", None)
    if state is None:  # no server answered
        return Outage.DOWN if isinstance(error, OperationalError | InterfaceError) else None
    return _STATES.get(state, Outage.DOWN if state.startswith(_PASSING_CLASSES) else None)


def give_back_connection() -> None:
    """It returns to the pool, unless a transaction still needs it."""
    if not connection.in_atomic_block:
        connection.close()


def limit_idle_transaction(seconds: float) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL idle_in_transaction_session_timeout = {int(seconds * 1000)}")


def lock(name: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(name.encode())])


@contextmanager
def snapshot() -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


@contextmanager
def migration_lock() -> Iterator[None]:
    import psycopg

    # Its own connection: closing it frees the lock, and unlike the pool it says at once why it cannot connect.
    with connection.wrap_database_errors, psycopg.connect(**connection.get_connection_params()) as holder:
        holder.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        yield


def make_first_tables() -> None:
    """The migrations make them."""


def mark_in_use() -> None:
    """The pool always keeps a connection, which carries this process's name."""


def is_used_by_others() -> bool:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
            "AND starts_with(application_name, 'swarmstudio ') "
            "AND application_name <> current_setting('application_name')"
        )
        return cursor.fetchone() is not None


def enable_shrinking() -> None:
    """Autovacuum sees to it."""


def give_back_space() -> None:
    """Autovacuum sees to it."""
