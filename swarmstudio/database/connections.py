"""Reaching the database from an event loop, and from a process that may freeze."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from django.conf import settings
from django.db import Error, transaction

from swarmstudio.bounded import FairThreads
from swarmstudio.database.outages import Outage
from swarmstudio.database.vendors import vendor

T = TypeVar("T")

RETRY_SECONDS = 0.25

_threads = ThreadPoolExecutor(4, "database")


def outage_of(error: object) -> Outage | None:
    """What is wrong with the database, if the same request may work later."""
    return vendor().outage(error) if isinstance(error, Error) else None


async def in_thread(work: Callable[..., T], *arguments: object) -> T:
    """Few threads serve every run and viewer, so that their number never sets the number of connections."""
    return await asyncio.get_running_loop().run_in_executor(_threads, call_and_give_back, work, *arguments)


class DatabaseThreads(FairThreads):
    """For work with the database that can take long, and so must not fill the threads of `in_thread`."""

    async def run(self, function: Callable[..., T], /, *args: Any) -> T:
        return await super().run(call_and_give_back, function, *args)


def call_and_give_back(work: Callable[..., T], *arguments: object) -> T:
    """For a thread that outlives its work, and would otherwise keep a connection."""
    try:
        return work(*arguments)
    finally:
        give_back_connection()


async def retry_during_outage(work: Callable[..., T], *arguments: object) -> T:
    """`in_thread`, tried again for as long as the database is down."""
    while True:
        try:
            return await in_thread(work, *arguments)
        except Error as error:
            if not outage_of(error):
                raise
            await asyncio.sleep(RETRY_SECONDS)


def give_back_connection() -> None:
    vendor().give_back_connection()


@contextmanager
def leased_transaction() -> Iterator[None]:
    """A transaction whose locks cannot outlast a lease, even if this process is frozen in the middle of it."""
    with transaction.atomic():
        vendor().limit_idle_transaction(settings.LEASE_SECONDS)
        yield
