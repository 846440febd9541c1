"""The socket of an observed run. Its log is replaced as spans arrive, so no event can be said to follow another."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from uuid import UUID

from pydantic_core import to_json

from runs.inspector import page
from runs.live.feed import AccessLost, Watcher
from runs.live.frames import EventFrames, ViewFrames
from runs.models import Run
from runs.store import log
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph

RUNNING_SECONDS = 0.5
ENDED_SECONDS = 2


@dataclass(frozen=True)
class ObservedLog:
    reading: int | None
    lines: list[str]
    graph: Graph
    page: Json


async def to_the_page(run_id: UUID, viewer: Watcher, send: Callable[[str], Awaitable[None]]) -> None:
    """Each reading whole, for as long as the page is open: even a run that has ended may be corrected."""
    shown = None
    while True:
        reading, has_ended = await retry_during_outage(_look, run_id, viewer)
        if reading != shown and (found := await retry_during_outage(_whole, run_id)):
            shown = found.reading
            (frame,) = await ViewFrames(found.graph, 0).make(len(found.lines), found.lines, [])
            await send(f'{{"reading":{to_json({"number": shown, "page": found.page}).decode()},{frame[1:]}')
        await asyncio.sleep(ENDED_SECONDS if has_ended else RUNNING_SECONDS)


async def to_a_program(run_id: UUID, viewer: Watcher, after: int, send: Callable[[str], Awaitable[None]]) -> None:
    """A program is promised each event once and in order, so it gets them when the run has ended."""
    while True:
        reading, has_ended = await retry_during_outage(_look, run_id, viewer)
        if has_ended and (found := await retry_during_outage(_whole, run_id)) and found.reading == reading:
            for frame in await EventFrames(after).make(max(len(found.lines), after), found.lines[after:], []):
                await send(frame)
            return
        await asyncio.sleep(RUNNING_SECONDS)


def _look(run_id: UUID, viewer: Watcher) -> tuple[int | None, bool]:
    run = Run.objects.only("reading", "status").filter(id=run_id).first()
    if run is None or not viewer.may_see([run_id]):
        raise AccessLost
    return run.reading, run.finished


def _whole(run_id: UUID) -> ObservedLog | None:
    """None if it was replaced meanwhile."""
    run = Run.objects.select_related("version").filter(id=run_id).first()
    lines = log.lines(run_id)
    if run is None or not Run.objects.filter(id=run_id, reading=run.reading).exists():
        return None
    graph = Graph(run.version.spec)
    return ObservedLog(run.reading, lines, graph, page.as_read(run, graph))
