"""A worker's one writing thread. Appends that queue up behind a commit share the next one."""

import asyncio
import logging
import queue
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from django.db import connection, connections

from runs.store import append as appending
from runs.store.append import Append, Outcome
from runs.store.lease import LeaseLost
from swarmstudio.database.connections import OUTAGE, RETRY_SECONDS, give_back_connection, leased_transaction
from swarmstudio.database.sqlite.base import DatabaseWrapper

T = TypeVar("T")
logger = logging.getLogger(__name__)

IDLE_SECONDS = 1


@dataclass
class Job:
    work: Callable[[], Any]
    future: asyncio.Future[Any]
    # Gives the result of an earlier try whose commit got no answer, or None if that try left no trace.
    recover: Callable[[], Any] | None = None
    doubtful: bool = False
    result: Any = None
    error: Exception | None = None

    def attempt(self) -> None:
        self.result, self.error = self.recover() if self.doubtful and self.recover else None, None
        try:
            self.result = self.work() if self.result is None else self.result
        except LeaseLost as lost:
            self.error = lost


class Writer:
    """Jobs are done in order, and wait out a database that is down. Cancelling a future leaves its job to be done."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="writer", daemon=True)
        self._thread.start()

    def append(self, append: Append) -> asyncio.Future[Outcome]:
        return self._submit(partial(appending.write, append), partial(appending.was_written, append))

    def do(self, work: Callable[..., T], *arguments: object) -> asyncio.Future[T]:
        """For short work that is safe to do twice."""
        return self._submit(partial(work, *arguments))

    def close(self, timeout: float) -> None:
        self._closed.set()
        self._jobs.put(None)
        self._thread.join(timeout)

    def _submit(self, work: Callable[[], T], recover: Callable[[], T | None] | None = None) -> asyncio.Future[T]:
        future: asyncio.Future[T] = self._loop.create_future()
        self._jobs.put(Job(work, future, recover))
        return future

    def _serve(self) -> None:
        # Every run waits for this thread, so a burst of requests must not keep it from the database.
        if isinstance(own := connections["default"], DatabaseWrapper):
            own.goes_first = True
        while not self._closed.is_set():
            if jobs := self._take():
                self._commit(jobs)
                with suppress(RuntimeError):  # A slow last commit may outlive the loop.
                    self._loop.call_soon_threadsafe(_answer, jobs)
        connection.close()

    def _take(self) -> list[Job]:
        try:
            taken = [self._jobs.get(timeout=IDLE_SECONDS)]
        except queue.Empty:
            give_back_connection()
            taken = [self._jobs.get()]
        taken += [self._jobs.get() for _ in range(self._jobs.qsize())]
        return [job for job in taken if job]

    def _commit(self, jobs: Sequence[Job]) -> None:
        try:
            self._commit_through_outages(jobs)
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].error = error
                return
            # One bad job must not take down the runs that it was grouped with.
            for job in jobs:
                self._commit([job])

    def _commit_through_outages(self, jobs: Sequence[Job]) -> None:
        while True:
            try:
                with leased_transaction():
                    for job in jobs:
                        job.attempt()
                return
            except Exception as error:
                if not _is_outage(error):
                    raise
                if not jobs[0].doubtful:
                    logger.warning("Runs are waiting for the database: %s", error)
                for job in jobs:
                    job.doubtful = True
                connection.close()
                if self._closed.wait(RETRY_SECONDS):
                    raise


def _is_outage(error: Exception) -> bool:
    # PostgreSQL ends the session of a process that froze in a transaction, and calls that an internal error.
    return isinstance(error, OUTAGE) or getattr(error.__cause__, "sqlstate", None) == "25P03"


def _answer(jobs: Sequence[Job]) -> None:
    for job in jobs:
        if job.future.done():
            continue
        if job.error:
            job.future.set_exception(job.error)
        else:
            job.future.set_result(job.result)
