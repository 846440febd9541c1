"""Giving up on a call that has gone silent."""

import asyncio
from collections.abc import Callable

from swarmstudio.providers.server import Broken


class Watchdog:
    """Raises `Broken` from its block. Hearing a chunk only notes the time, so that a stream costs no timers."""

    def __init__(self, first_word_seconds: float, silence_seconds: float, has_begun: Callable[[], bool]) -> None:
        self._first_word_seconds = first_word_seconds
        self._silence_seconds = silence_seconds
        self._has_begun = has_begun
        self._loop = asyncio.get_running_loop()
        self._timeout = asyncio.timeout(None)
        self._last = self._loop.time()

    def heard(self) -> None:
        self._last = self._loop.time()

    async def __aenter__(self) -> "Watchdog":
        await self._timeout.__aenter__()
        self._timer = self._loop.call_later(min(self._first_word_seconds, self._silence_seconds), self._check)
        return self

    async def __aexit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        self._timer.cancel()
        try:
            await self._timeout.__aexit__(kind, error, None)
        except TimeoutError:
            raise Broken(f"it was silent for {self._allowed():g} seconds") from None

    def _allowed(self) -> float:
        return self._silence_seconds if self._has_begun() else self._first_word_seconds

    def _check(self) -> None:
        left = self._last + self._allowed() - self._loop.time()
        if left > 0:
            self._timer = self._loop.call_later(min(left, self._silence_seconds), self._check)
        else:
            self._timeout.reschedule(self._loop.time())
