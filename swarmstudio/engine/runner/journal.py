"""Writing a run's log: an event is folded at once, and stored before anything outside acts on it."""

import asyncio
from datetime import UTC, datetime

from swarmstudio.engine import events
from swarmstudio.engine.events import Event
from swarmstudio.engine.ports import World
from swarmstudio.engine.state import fold
from swarmstudio.engine.state.records import State


def now() -> datetime:
    return datetime.now(UTC)


def record(state: State, event: Event) -> Event:
    stamped = events.stamp(event, state.seq + 1, now())
    fold.apply(state, stamped)
    return stamped


def opening(state: State) -> list[Event]:
    """What hooks have yet to be told of a run that no worker has taken up. They had a fork's copied events before."""
    return [state.start, *filter(None, [state.fork])] if state.status == "queued" else []


class Journal:
    def __init__(self, state: State, world: World) -> None:
        self._state = state
        self._world = world
        self._unstored: list[Event] = []
        self._stored = state.seq
        self._opening = opening(state)
        self._slept = world.slept()
        self._writing: asyncio.Task[None] | None = None

    def note_sleep(self) -> None:
        """Take any time for which the process did not run off the run's clocks."""
        before, self._slept = self._slept, self._world.slept()
        if self._slept > before and self._state.status == "running":
            self._unstored.append(record(self._state, events.WorkerSlept(seconds=self._slept - before)))

    def emit(self, event: Event) -> Event:
        self.note_sleep()
        self._unstored.append(record(self._state, event))
        return self._unstored[-1]

    async def flush(self) -> None:
        """Returns once all that was emitted is stored. After one failed write, every flush fails."""
        goal = self._state.seq
        while self._stored < goal:
            if self._writing is None:
                self._writing = asyncio.create_task(self._write())
            # Shielded, because a write that its first caller abandoned would leave a gap in the log.
            await asyncio.shield(self._writing)

    async def _write(self) -> None:
        batch, self._unstored = self._unstored, []
        await self._world.append(batch)
        self._stored, self._writing = batch[-1].seq, None
        told, self._opening = [*self._opening, *batch], []
        for event in told:
            self._world.hooks.on_event(self._world.run_id, event)
