"""A number of slots that users share, of which none of them can take all."""

import asyncio
import threading
from collections import Counter, deque
from collections.abc import AsyncIterator, Hashable, Iterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar

_user: ContextVar[Hashable] = ContextVar("user", default=None)


def work_for(user: Hashable) -> None:
    """Counts what this request or task does from now on, and the tasks that it starts, against this user's share."""
    _user.set(user)


def working_for() -> Hashable:
    return _user.get()


class FairSlots:
    """A user gets another slot only while more are free than they hold: of 16, one user takes 8 and the next 4.

    A freed slot goes to whoever holds the fewest, and in turn among equals. Any thread or loop may use the same slots.
    """

    def __init__(self, size: int) -> None:
        self._free = size
        self._held: Counter[Hashable] = Counter()
        self._waiting: dict[Hashable, deque[Future[None]]] = {}
        self._lock = threading.RLock()

    @contextmanager
    def blocking(self) -> Iterator[None]:
        with self.place_in_line() as granted:
            granted.result()
            yield

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        with self.place_in_line() as granted:
            if not granted.done():
                await asyncio.wrap_future(granted)
            yield

    @contextmanager
    def place_in_line(self) -> Iterator[Future[None]]:
        """Gives a future that is done once the slot is ours. Leaving gives up the slot, or the wait for it."""
        user, granted = _user.get(), Future[None]()
        with self._lock:
            self._waiting.setdefault(user, deque()).append(granted)
            self._grant()
        try:
            yield granted
        finally:
            with self._lock:
                if not granted.cancel():
                    self._free += 1
                    self._held -= Counter([user])
                    self._grant()

    def _grant(self) -> None:
        while self._waiting:
            user = min(self._waiting, key=self._held.__getitem__)
            if self._held[user] >= self._free:
                return
            line = self._waiting.pop(user)
            granted = line.popleft()
            if line:
                self._waiting[user] = line
            if granted.set_running_or_notify_cancel():
                self._free -= 1
                self._held[user] += 1
                granted.set_result(None)
