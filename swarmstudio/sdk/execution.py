"""One run, held in memory, on the same driver as a worker's."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal
from uuid import UUID, uuid4

from swarmstudio import plugins
from swarmstudio.engine import answers
from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import Channel, Order, Stop, World
from swarmstudio.engine.runner import driver
from swarmstudio.engine.runner.journal import now
from swarmstudio.engine.state import fold, report
from swarmstudio.engine.state.records import Status
from swarmstudio.errors import Refused
from swarmstudio.sdk.files import MemoryFiles
from swarmstudio.sdk.models import RunModels
from swarmstudio.sdk.supplies import ProgramTools
from swarmstudio.tools.supplies import Supplies
from swarmstudio.tools.toolbox import open_toolbox

if TYPE_CHECKING:
    from swarmstudio.sdk.sending import TraceSender


@dataclass(frozen=True)
class TextChunk:
    """Part of a model's reply, as it streams. It is not an event of the log, and no guard has checked it."""

    node: str
    turn: int
    channel: Channel
    text: str
    type: Literal["text_chunk"] = "text_chunk"


@dataclass(frozen=True)
class Listener:
    put: Callable[[ev.Event | TextChunk], None]
    wants_text: bool


@dataclass(frozen=True)
class Result:
    id: str
    status: Status
    reason: ev.Reason | None
    message: str  # why it ended early
    node_history: list[str]
    output: str
    usage: ev.Json
    state: ev.Json
    pending: list[ev.Asked]
    files: dict[str, bytes] = field(repr=False)  # those that the run made
    events: list[ev.Event] = field(repr=False)
    _execution: "Execution" = field(repr=False, compare=False)


class Execution:
    """Any thread may answer or stop it."""

    def __init__(
        self,
        graph: Graph,
        start: ev.RunStarted,
        thread: UUID,
        models: RunModels,
        supplies: Supplies,
        files: MemoryFiles,
    ) -> None:
        self.id, self.thread = uuid4(), thread
        self.graph, self.files = graph, files
        self.state = fold.fold([ev.stamp(start, 1, now())])
        self.sender: TraceSender | None = None
        self._models, self._supplies = models, supplies
        self._events: list[ev.Event] = []
        self._listener: Listener | None = None
        self._lock = threading.Lock()
        self._orders: list[Order] = []
        self._deliver: Callable[[Order], object] | None = None  # set while it is being driven

    @property
    def has_work(self) -> bool:
        if self.state.status != "waiting":
            return self.state.ended is None
        return any(isinstance(order, Stop) or order.id in self.state.pending for order in self._orders)

    def result(self) -> Result:
        if self._deliver:
            raise Refused("This run is still going. Read its result once the loop over its events has ended.")
        summary = report.summary(self.graph, self.state)
        return Result(
            id=str(self.id),
            status=summary.status,
            reason=summary.reason,
            message=summary.message,
            node_history=summary.node_history,
            output=summary.output,
            usage=summary.usage,
            state=summary.state,
            pending=list(self.state.pending.values()),
            files=self.files.made(),
            events=list(self._events),
            _execution=self,
        )

    def answer(self, asked: ev.Asked, reply: str | bool, arguments: ev.Json | None, reason: str) -> None:
        answer = _fitted(asked, reply, arguments, reason)
        with self._lock:
            is_answered = any(isinstance(order, ev.Answered) and order.id == asked.id for order in self._orders)
            if is_answered or self.state.pending.get(asked.id) != asked:
                raise Refused("This run no longer waits for that answer. Use its latest result.")
            self._order(answer)

    def stop(self) -> None:
        with self._lock:
            self._order(Stop())

    async def drive(self, listener: Listener | None) -> None:
        """Until it ends or waits for a person."""
        orders: asyncio.Queue[Order] = asyncio.Queue()
        loop = asyncio.get_running_loop()
        with self._lock:
            if self._deliver:
                raise Refused("This run is already going, in another thread or task.")
            self._deliver = lambda order: loop.call_soon_threadsafe(orders.put_nowait, order)
        self._listener = listener
        try:
            if not self._events:
                await self._append([self.state.start])
            await self._drive(orders)
            if self.sender:
                await asyncio.to_thread(self.sender.flush)
        finally:
            with self._lock:
                self._deliver = None

    async def _drive(self, orders: asyncio.Queue[Order]) -> None:
        async with open_toolbox(self._supplies, dry_run=self._models.is_dry_run, files=self.files) as toolbox:
            world = World(
                run_id=str(self.id),
                model=self._models.model,
                admit=self._models.slots(),
                match=self._models.match,
                toolbox=ProgramTools(toolbox),
                files=self.files,
                hooks=plugins.hooks(),
                append=self._append,
                stream=self._streamed,
                orders=orders,
            )
            # An order may come just as the driver finds that it has to wait. It drops those that it has obeyed.
            while self.has_work:
                for order in self._orders:
                    orders.put_nowait(order)
                await driver.drive(self.graph, self.state, world)

    def _order(self, order: Order) -> None:
        self._orders.append(order)
        if self._deliver:
            with suppress(RuntimeError):  # its loop was closed under it
                self._deliver(order)

    async def _append(self, events: Sequence[ev.Event]) -> None:
        self._events += events
        if self.sender:
            self.sender.add(events)
        if self._listener:
            for event in events:
                self._listener.put(event)

    def _streamed(self, turn: int, call: int, channel: Channel, text: str) -> None:
        if self._listener and self._listener.wants_text:
            self._listener.put(TextChunk(self.state.turn(turn).node, turn, channel, text))


def _fitted(asked: ev.Asked, reply: str | bool, arguments: ev.Json | None, reason: str) -> ev.Answered:
    if asked.deadline and asked.deadline <= now():
        return answers.expiry(asked.id)
    if asked.kind in ("approval", "rerun") and not isinstance(reply, bool):
        raise Refused(f"Approve or refuse {asked.tool}: the answer is True or False.")
    text, approve = ("", reply) if isinstance(reply, bool) else (reply, None)
    try:
        return answers.fitted(
            asked, ev.Answered(id=asked.id, text=text, approve=approve, arguments=arguments, reason=reason)
        )
    except ValueError as error:
        raise Refused(str(error)) from None
