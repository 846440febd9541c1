"""A worker's one writing thread. Appends that queue up behind a commit share the next one."""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from django.db import connection, connections

from runs.store import append as appending
from runs.store.append import Append, Outcome
from runs.store.lease import LeaseLost
from swarmstudio.database.connections import RETRY_SECONDS, give_back_connection, leased_transaction, outage_of
from swarmstudio.database.outages import note_failed_write
from swarmstudio.database.sqlite.base import DatabaseWrapper

T = TypeVar("T")
logger = logging.getLogger(__name__)

IDLE_SECONDS = 1


@dataclass
class _Write:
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
    """Writes are done in order, and wait out an outage. Cancelling a future leaves its write to be done."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.outage_seconds = 0.0  # in all, spent waiting for the database
        self._loop = loop
        self._writes: queue.SimpleQueue[_Write | None] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._finished = False
        self._thread = threading.Thread(target=self._serve, name="writer", daemon=True)
        self._thread.start()

    def append(self, append: Append) -> asyncio.Future[Outcome]:
        return self._submit(partial(appending.write, append), partial(appending.was_written, append))

    def do(self, work: Callable[..., T], *arguments: object) -> asyncio.Future[T]:
        """For short work that is safe to do twice."""
        return self._submit(partial(work, *arguments))

    def finish(self) -> None:
        """End the thread once it has done what is queued. Returns at once."""
        self._writes.put(None)

    def close(self, timeout: float) -> None:
        self._closed.set()
        self._writes.put(None)
        self._thread.join(timeout)

    def _submit(self, work: Callable[[], T], recover: Callable[[], T | None] | None = None) -> asyncio.Future[T]:
        future: asyncio.Future[T] = self._loop.create_future()
        self._writes.put(_Write(work, future, recover))
        return future

    def _serve(self) -> None:
        # Every run waits for this thread, so a burst of requests must not keep it from the database.
        if isinstance(own := connections["default"], DatabaseWrapper):
            own.goes_first = True
        while not (self._finished or self._closed.is_set()):
            if writes := self._take():
                self._commit(writes)
                with suppress(RuntimeError):  # A slow last commit may outlive the loop.
                    self._loop.call_soon_threadsafe(_answer, writes)
        connection.close()

    def _take(self) -> list[_Write]:
        try:
            taken = [self._writes.get(timeout=IDLE_SECONDS)]
        except queue.Empty:
            give_back_connection()
            taken = [self._writes.get()]
        taken += [self._writes.get() for _ in range(self._writes.qsize())]
        self._finished = None in taken
        return [write for write in taken if write]

    def _commit(self, writes: Sequence[_Write]) -> None:
        try:
            self._commit_through_outages(writes)
        except Exception as error:
            if len(writes) == 1:
                writes[0].error = error
                return
            # One bad write must not take down the runs that it was grouped with.
            for write in writes:
                self._commit([write])

    def _commit_through_outages(self, writes: Sequence[_Write]) -> None:
        began = time.monotonic()
        while True:
            try:
                with leased_transaction():
                    for write in writes:
                        write.attempt()
                if writes[0].doubtful:
                    self.outage_seconds += time.monotonic() - began
                return
            except Exception as error:
                if not (outage := outage_of(error)):
                    raise
                note_failed_write(outage)
                if not writes[0].doubtful:
                    logger.warning("Runs are waiting for the database: %s", error)
                for write in writes:
                    write.doubtful = True
                connection.close()
                if self._closed.wait(RETRY_SECONDS):
                    raise


def _answer(writes: Sequence[_Write]) -> None:
    for write in writes:
        if write.future.done():
            continue
        if write.error:
            write.future.set_exception(write.error)
        else:
            write.future.set_result(write.result)
