"""Following a run from ordinary code or from an event loop. Whoever stops following it stops the run."""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from contextvars import copy_context
from queue import SimpleQueue

from swarmstudio.engine.events import Asked, Event, Json
from swarmstudio.sdk.execution import Execution, Listener, Result, TextChunk


class RunStream:
    """A run's events as they happen, until it ends or waits. The run starts with the loop that reads them."""

    def __init__(self, execution: Execution, text: bool) -> None:
        self._execution = execution
        self._text = text

    def __iter__(self) -> Iterator[Event | TextChunk]:
        items: SimpleQueue[Event | TextChunk | None] = SimpleQueue()
        while self._execution.has_work:
            running = _in_a_thread(self._execution, Listener(items.put, self._text))
            running.add_done_callback(lambda _: items.put(None))
            with _following(self._execution, running):
                while item := items.get():
                    yield item

    async def __aiter__(self) -> AsyncIterator[Event | TextChunk]:
        items: asyncio.Queue[Event | TextChunk | None] = asyncio.Queue()
        while self._execution.has_work:
            running = asyncio.create_task(self._execution.drive(Listener(items.put_nowait, self._text)))
            running.add_done_callback(lambda _: items.put_nowait(None))
            async with _following_async(self._execution, running):
                while item := await items.get():
                    yield item

    @property
    def result(self) -> Result:
        """Read it after the loop."""
        return self._execution.result()

    def answer(self, asked: Asked, answer: str | bool, *, arguments: Json | None = None, reason: str = "") -> None:
        """Answer an `asked` event, as `resume` does. If the loop has ended, a new one carries the run on."""
        self._execution.answer(asked, answer, arguments, reason)

    def stop(self) -> None:
        """The run ends as cancelled, and the loop gets its last events."""
        self._execution.stop()


def finish(execution: Execution) -> Result:
    running = _in_a_thread(execution, None)
    with _following(execution, running):
        running.exception()
    return execution.result()


async def finish_async(execution: Execution) -> Result:
    running = asyncio.create_task(execution.drive(None))
    async with _following_async(execution, running):
        await asyncio.wait([running])
    return execution.result()


def _in_a_thread(execution: Execution, listener: Listener | None) -> Future[None]:
    """On a loop of its own, because the caller's thread may be running one, as a notebook's is."""
    running = Future[None]()

    def work() -> None:
        try:
            asyncio.run(execution.drive(listener))
        except BaseException as error:
            running.set_exception(error)
        else:
            running.set_result(None)

    threading.Thread(target=copy_context().run, args=[work], name="swarmstudio run", daemon=True).start()
    return running


@contextmanager
def _following(execution: Execution, running: Future[None]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        if not sys.is_finalizing():  # by then the run's thread is gone
            execution.stop()
            running.result()
            if execution.has_work:  # it had come to wait for a person
                _in_a_thread(execution, None).result()
        raise
    running.result()


@asynccontextmanager
async def _following_async(execution: Execution, running: asyncio.Task[None]) -> AsyncIterator[None]:
    try:
        yield
    except BaseException:
        execution.stop()
        await asyncio.wait([running])
        if execution.has_work:
            await execution.drive(None)
        raise
    running.result()
