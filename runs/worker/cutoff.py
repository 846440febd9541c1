"""Ending work under way because something that it uses was revoked."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager


class Cutoff:
    def __init__(self) -> None:
        self._error: Callable[[], Exception] | None = None
        self._blocks: set[asyncio.Timeout] = set()

    @asynccontextmanager
    async def guard(self) -> AsyncIterator[None]:
        """The block is cancelled at `cut`, and raises its error. After that, no block begins."""
        if self._error:
            raise self._error()
        block = asyncio.timeout(None)
        try:
            async with block:
                self._blocks.add(block)
                yield
        except TimeoutError:
            if self._error and block.expired():
                raise self._error() from None
            raise
        finally:
            self._blocks.discard(block)

    def cut(self, error: Callable[[], Exception]) -> None:
        if self._error is None:
            self._error = error
            for block in self._blocks:
                block.reschedule(0)
