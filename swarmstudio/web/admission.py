"""A burst of one token's requests enters a few at a time, so that another user's request need not wait behind it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any
from weakref import WeakValueDictionary

AT_ONCE = 2
# A request that takes longer is mostly waiting, and makes way for the next.
LONGEST_SECONDS = 0.5

_lines: WeakValueDictionary[bytes, asyncio.Semaphore] = WeakValueDictionary()
_make_way: ContextVar[Callable[[], None]] = ContextVar("make_way", default=lambda: None)


def make_way() -> None:
    """For an async view that from here on only waits."""
    _make_way.get()()


def in_turn(application: Callable[..., Awaitable[None]]) -> Callable[..., Awaitable[None]]:
    async def admit(scope: dict[str, Any], receive: Any, send: Any) -> None:
        token = dict(scope["headers"]).get(b"authorization")
        if not token:  # a browser sends only a few requests at a time
            return await application(scope, receive, send)
        line = _lines.setdefault(token, asyncio.Semaphore(AT_ONCE))
        await line.acquire()

        def leave() -> None:
            if not deadline.cancelled():
                deadline.cancel()
                line.release()

        deadline = asyncio.get_running_loop().call_later(LONGEST_SECONDS, leave)
        _make_way.set(leave)
        try:
            return await application(scope, receive, send)
        finally:
            leave()

    return admit
