"""A socket's frames: the stored events themselves, or patches to the inspector's view of them."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from pydantic_core import to_json

from runs.inspector.projection import Projection
from swarmstudio import bounded
from swarmstudio.engine import events
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph
from swarmstudio.web import markup

# Clients commonly refuse a frame of more than 1 MiB, and a character takes up to four bytes.
FRAME_CHARACTERS = 200_000
# More than this is rendered in a thread, so that the other viewers need not wait for it.
INLINE_CHARACTERS = 20_000

_threads = bounded.FairThreads(8, "frames")


class Frames(Protocol):
    begins_after: int  # the seq after which it needs the events

    async def make(self, seq: int, lines: Sequence[str], stream: list[Json]) -> list[str]:
        """`lines` are the next events, up to `seq`."""


class EventFrames:
    def __init__(self, after: int) -> None:
        self.begins_after = after

    async def make(self, seq: int, lines: Sequence[str], stream: list[Json]) -> list[str]:
        frames = []
        done = seq - len(lines)
        for batch in _batches(lines):
            done += len(batch)
            text = to_json(stream if done == seq else []).decode()
            frames.append(f'{{"seq":{done},"events":[{",".join(batch)}],"stream":{text}}}')
        return frames


class ViewFrames:
    begins_after = 0

    def __init__(self, graph: Graph, after: int) -> None:
        self._view = Projection(graph)
        self._after = after

    async def make(self, seq: int, lines: Sequence[str], stream: list[Json]) -> list[str]:
        if sum(map(len, lines)) > INLINE_CHARACTERS or not all(map(markup.is_quick, lines)):
            return [await _threads.run(self._frame, seq, lines, stream)]
        return [self._frame(seq, lines, stream)]

    def _frame(self, seq: int, lines: Sequence[str], stream: list[Json]) -> str:
        fresh = [events.load(line) for line in lines]
        self._view.skip(event for event in fresh if event.seq <= self._after)
        patch = self._view.apply(event for event in fresh if event.seq > self._after) if fresh else None
        return to_json({"seq": max(seq, self._after), "events": [], "patch": patch, "stream": stream}).decode()


def _batches(lines: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for line in lines:
        if batch and size + len(line) > FRAME_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(line)
        size += len(line)
    yield batch
