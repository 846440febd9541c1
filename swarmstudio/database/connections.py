"""Reaching the database from an event loop, and from a process that may freeze."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction

T = TypeVar("T")

# What a database raises while it is down or too busy; the same request may work a moment later.
OUTAGE = (OperationalError, InterfaceError)
RETRY_SECONDS = 0.25

_threads = ThreadPoolExecutor(4, "database")


async def in_thread(work: Callable[..., T], *arguments: object) -> T:
    """Few threads serve every run and viewer, so that their number never sets the number of connections."""

    def call() -> T:
        try:
            return work(*arguments)
        finally:
            give_back_connection()

    return await asyncio.get_running_loop().run_in_executor(_threads, call)


async def retry_during_outage(work: Callable[..., T], *arguments: object) -> T:
    """`in_thread`, tried again for as long as the database is down."""
    while True:
        try:
            return await in_thread(work, *arguments)
        except OUTAGE:
            await asyncio.sleep(RETRY_SECONDS)


def give_back_connection() -> None:
    """PostgreSQL's goes back to the pool. SQLite's is slow to open and nobody else wants it."""
    if connection.vendor == "postgresql":
        connection.close()


@contextmanager
def leased_transaction() -> Iterator[None]:
    """A transaction whose locks cannot outlast a lease, even if this process is frozen in the middle of it."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                milliseconds = int(settings.LEASE_SECONDS * 1000)
                cursor.execute(f"SET LOCAL idle_in_transaction_session_timeout = {milliseconds}")
        yield
