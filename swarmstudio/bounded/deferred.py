"""Bounded work that a pure function needs while it runs on an event loop, where it must not wait."""

import asyncio
import hashlib
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

current: ContextVar["Deferred | None"] = ContextVar("deferred", default=None)


class NotReady(BaseException):
    """Not an Exception, so that it passes through the code that asked, whatever errors that code handles."""


class Deferred:
    """Inside `with`, `run` starts its job and raises NotReady. Once `ready` is called, the same call has its result."""

    def __init__(self, ready: Callable[[], None]) -> None:
        self._ready = ready
        self._jobs: dict[bytes, asyncio.Task[Any]] = {}

    def __enter__(self) -> None:
        self._token = current.set(self)

    def __exit__(self, *_: object) -> None:
        current.reset(self._token)

    def result(self, job: bytes, start: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
        key = hashlib.sha256(job).digest()
        if key not in self._jobs:
            self._jobs[key] = asyncio.create_task(start())
            self._jobs[key].add_done_callback(lambda _: self._ready())
        if not self._jobs[key].done():
            raise NotReady
        return self._jobs[key].result()

    def cancel(self) -> None:
        for job in self._jobs.values():
            job.cancel()


async def settled(function: Callable[..., T], /, *args: Any) -> T:
    """Calls a function with no side effects on the loop, and again each time that work which it asked for is done."""
    ready = asyncio.Event()
    deferred = Deferred(ready.set)
    try:
        while True:
            with suppress(NotReady), deferred:
                return function(*args)
            await ready.wait()
            ready.clear()
    finally:
        deferred.cancel()
