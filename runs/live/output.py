"""Following what a run says, for chat completions and the chat."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, TypeVar
from uuid import UUID

from runs.live.feed import Feed, Watcher
from runs.live.frames import INLINE_CHARACTERS
from runs.live.hub import current_hub
from swarmstudio import bounded
from swarmstudio.engine import events
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner.streaming import Said, output_so_far
from swarmstudio.engine.state import fold
from swarmstudio.engine.state.records import State, Turn
from swarmstudio.providers.modes.written_calls import before_any_call

# Whoever follows a run hears at least this often, and so can keep a connection alive.
QUIET_SECONDS = 1

View = TypeVar("View")

_threads = bounded.FairThreads(4, "output")


@dataclass
class _Reader(Generic[View]):
    """Takes the place of a socket's frames, and keeps only the latest view: a slow client holds nothing up."""

    graph: Graph
    view: Callable[[State, list[Said]], View]
    begins_after: int = 0
    latest: View | None = None
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    _state: State | None = None
    _drafts: dict[int, str] = field(default_factory=dict)
    _began_with: dict[int, str] = field(default_factory=dict)  # the channel of each call's first piece

    async def make(self, seq: int, lines: Sequence[str], stream: list[Json]) -> list[str]:
        if sum(map(len, [*lines, *self._drafts.values()])) > INLINE_CHARACTERS:
            self.latest = await _threads.run(self._read, lines, stream)
        else:
            self.latest = self._read(lines, stream)
        self.changed.set()
        return []

    def _read(self, lines: Sequence[str], stream: list[Json]) -> View:
        fresh = map(events.load, lines)
        state = self._state = self._state or fold.fold(fresh)
        for event in fresh:
            fold.apply(state, event)
        calls = {turn.calling.seq: turn for turn in state.open_turns.values() if turn.calling}
        self._drafts = {call: self._drafts.get(call, "") for call in calls}
        for piece in stream:
            self._began_with.setdefault(piece["call"], piece["channel"])
            if piece["channel"] == "text" and piece["call"] in calls:
                self._drafts[piece["call"]] += piece["text"]
        certain = {call: self._certain(calls[call], text) for call, text in self._drafts.items()}
        return self.view(state, output_so_far(self.graph, state, certain))

    def _certain(self, turn: Turn, text: str) -> str:
        """A model may write its reasoning or a call into its text, or send the two halves of an emoji apart."""
        node, called = turn.node, turn.calling
        if called and called.may_think_aloud and self._began_with.get(called.seq) != "reasoning":
            return ""
        text = text.partition("\N{REPLACEMENT CHARACTER}")[0]
        may_call = self.graph.edges(node) or getattr(self.graph.nodes.get(node), "tools", None)
        return before_any_call(text) if may_call else text


async def follow(
    run_id: UUID, graph: Graph, watcher: Watcher, view: Callable[[State, list[Said]], View]
) -> AsyncGenerator[View, None]:
    """Gives `view(state, output so far)` at each change, until the run has ended. Raises AccessLost."""
    reader = _Reader(graph, view)
    feed = Feed(run_id, watcher, reader, _send_nothing, for_output=True)
    with current_hub().serving(feed):
        delivery = asyncio.create_task(feed.deliver())
        delivery.add_done_callback(lambda _: reader.changed.set())
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(QUIET_SECONDS):
                        await reader.changed.wait()
                reader.changed.clear()
                if is_over := delivery.done():
                    delivery.result()
                if reader.latest is not None:
                    yield reader.latest
                if is_over:
                    return
        finally:
            delivery.cancel()


async def _send_nothing(frame: str) -> None:
    pass
