"""Threads for calls that block, apart from the loop's own few, which model calls need to look up their servers."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from typing import Any, TypeVar

from swarmstudio.bounded.slots import FairSlots

T = TypeVar("T")


class FairThreads:
    def __init__(self, size: int, name: str) -> None:
        self._slots = FairSlots(size)
        self._threads = ThreadPoolExecutor(size, name)

    async def run(self, function: Callable[..., T], /, *args: Any) -> T:
        context = copy_context()
        with ExitStack() as held:
            await asyncio.wrap_future(held.enter_context(self._slots.place_in_line()))
            call = self._threads.submit(lambda: context.run(function, *args))
            # A thread cannot be stopped, so a call that is cancelled keeps its slot until it returns.
            slot = held.pop_all()
            call.add_done_callback(lambda _: slot.close())
        return await asyncio.wrap_future(call)
