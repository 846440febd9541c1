"""What is particular to SQLite. `postgresql.py` has the same functions."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from django.db import Error, OperationalError, connection, transaction
from filelock import FileLock

from swarmstudio.database.outages import Outage

_CODES = {
    sqlite3.SQLITE_BUSY: Outage.DOWN,
    sqlite3.SQLITE_LOCKED: Outage.DOWN,
    sqlite3.SQLITE_PROTOCOL: Outage.DOWN,
    sqlite3.SQLITE_CANTOPEN: Outage.DOWN,
    sqlite3.SQLITE_FULL: Outage.FULL,
    sqlite3.SQLITE_IOERR: Outage.READ_ONLY,
    sqlite3.SQLITE_READONLY: Outage.READ_ONLY,
}
_PRIMARY_CODE = 0xFF
_FULL_AUTO_VACUUM = 1


def outage(error: Error) -> Outage | None:
    if isinstance(error, OperationalError) and error.__cause__ is None:  # no turn came in this process's own queue
        return Outage.DOWN
    return _CODES.get(getattr(error.__cause__, "sqlite_errorcode", 0) & _PRIMARY_CODE)


def give_back_connection() -> None:
    """It is slow to open and nobody else wants it, so it is kept."""


def limit_idle_transaction(seconds: float) -> None:
    """SQLite has no server that could end one."""


def lock(name: str) -> None:
    """SQLite has one writer at a time anyway."""


@contextmanager
def snapshot() -> Iterator[None]:
    """Not atomic(), whose BEGIN IMMEDIATE would lock out every writer meanwhile."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


@contextmanager
def migration_lock() -> Iterator[None]:
    with FileLock(f"{connection.settings_dict['NAME']}.lock"):
        yield


def make_first_tables() -> None:
    if not connection.introspection.table_names():
        from swarmstudio.database.sqlite import first_tables

        first_tables.make()


def mark_in_use() -> None:
    fcntl.flock(_use_lock(connection.settings_dict["NAME"]), fcntl.LOCK_SH)


def is_used_by_others() -> bool:
    try:
        fcntl.flock(_use_lock(connection.settings_dict["NAME"]), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        mark_in_use()
    return False


@cache
def _use_lock(database: str) -> int:
    """It stays open. The system frees its lock when the process ends, however it ends."""
    return os.open(f"{database}.in-use", os.O_CREAT | os.O_RDWR, 0o600)


def enable_shrinking() -> None:
    """Rewrites the file, once. From then on each commit returns the pages that it freed."""
    with connection.cursor() as cursor:
        if cursor.execute("PRAGMA auto_vacuum").fetchone()[0] != _FULL_AUTO_VACUUM:
            cursor.execute(f"PRAGMA auto_vacuum = {_FULL_AUTO_VACUUM}")
            cursor.execute("VACUUM")
            _empty_the_journal()


def give_back_space() -> None:
    """Until the write-ahead log is emptied, the files keep their size and the deleted text."""
    transaction.on_commit(_empty_the_journal, robust=True)


def _empty_the_journal() -> None:
    """Waiting for a long reader, such as a backup, would hold up every writer. A later checkpoint does it then."""
    with connection.cursor() as cursor:
        (timeout,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 100")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {timeout}")
