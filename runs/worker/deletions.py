"""Taking deleted runs and facts out of the runs that a worker has in memory, so that no model is sent them again."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Max

from runs.live.audience import Follower, Following
from runs.models import Memory, Run, Thread
from runs.store import log
from runs.store.references import Fact
from runs.worker import rights
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.engine.events import DELETED, Event, Forked, Remembered, RunStarted
from swarmstudio.engine.state.records import State


@dataclass(frozen=True)
class _Held:
    """What a run had when it was looked at. `stamp` is that of the last look."""

    run: Run
    facts: frozenset[Fact]
    stamp: int | None


@dataclass(frozen=True)
class _Survivors:
    stamp: int
    start: RunStarted
    facts: set[Fact]


class Deletions:
    """An audience of all the worker's runs."""

    def __init__(self) -> None:
        self._watched: set[_Watched] = set()

    def follow(self, following: Following) -> Follower:
        return _Watched(following, self._watched)

    async def serve(self) -> None:
        while True:
            await asyncio.sleep(rights.CHECK_SECONDS)
            if held := {watched: has for watched in self._watched if (has := watched.held())}:
                found = await retry_during_outage(_read, list(held.values()))
                for (watched, had), survivors in zip(held.items(), found, strict=True):
                    if survivors:
                        watched.keep(survivors, had.facts - survivors.facts)


class _Watched(Follower):
    def __init__(self, following: Following, watched: set["_Watched"]) -> None:
        self._run, self._state = following.run, following.state
        # Only those that are stored, since any other is missing from the log without having been deleted.
        self._facts = {Fact(scope, *pair) for scope, facts in self._state.memory.items() for pair in facts.items()}
        self._stamp: int | None = None
        self._watched = watched
        watched.add(self)

    def stored(self, events: Sequence[Event], lines: Sequence[str]) -> None:
        for event in events:
            if isinstance(event, Remembered):
                self._facts.add(Fact(event.scope, event.key, event.value))

    def close(self) -> None:
        self._watched.discard(self)

    def held(self) -> _Held | None:
        start = self._state.start
        return (
            _Held(self._run, frozenset(self._facts), self._stamp)
            if self._facts or start.history or start.state
            else None
        )

    def keep(self, survivors: _Survivors, deleted: Collection[Fact]) -> None:
        """`start` and `memory` are replaced, not changed, which tells a queued call that its prompt is out of date."""
        self._stamp, state, start = survivors.stamp, self._state, survivors.start
        if len(start.history) < len(state.start.history) or len(start.state) < len(state.start.state):
            state.start = state.start.model_copy(update={"history": start.history, "state": start.state})
        if deleted:
            self._facts.difference_update(deleted)
            _forget(state, deleted)


def _forget(state: State, deleted: Collection[Fact]) -> None:
    state.memory = {
        scope: {key: value for key, value in facts.items() if Fact(scope, key, value) not in deleted}
        for scope, facts in state.memory.items()
    }
    pairs = [(fact.key, fact.value) for fact in deleted]
    tasks = (task for turn in (*state.turns, *state.guard_turns) for step in turn.steps for task in step.calls)
    for task in tasks:
        arguments = task.call.arguments
        if task.call.name == "remember" and task.finished and (arguments.get("key"), arguments.get("value")) in pairs:
            arguments.update(key=DELETED, value=DELETED)


def _read(held: Sequence[_Held]) -> list[_Survivors | None]:
    """None for a run where nothing has changed. Then the number of queries does not grow with the number of runs."""
    threads = Thread.objects.filter(id__in={each.run.thread_id for each in held}).values_list("id", "inherits")
    lineages = {id: [id, *(UUID(other) for other, _ in inherits)] for id, inherits in threads}
    runs = Run.objects.filter(thread__in={id for lineage in lineages.values() for id in lineage})
    by_thread = {row[0]: row for row in runs.order_by().values_list("thread").annotate(Count("id"), Max("created"))}
    facts = Memory.objects.filter(
        team__in={each.run.team_id for each in held}, guest__in={each.run.guest for each in held}
    )
    by_guest = {row[:2]: row for row in facts.order_by().values_list("team", "guest").annotate(Count("id"), Max("id"))}
    found = []
    for each in held:
        earlier = map(by_thread.get, lineages.get(each.run.thread_id, ()))
        stamp = hash((*earlier, by_guest.get((each.run.team_id, each.run.guest)), each.facts))
        found.append(None if stamp == each.stamp else _survivors(each.run, stamp))
    return found


def _survivors(run: Run, stamp: int) -> _Survivors | None:
    events = log.select(run.id, type__in=("run_started", "forked", "remembered"))
    if not (events and isinstance(start := events[0], RunStarted)):  # the run itself was erased
        return None
    memories = [event.memory for event in events if isinstance(event, RunStarted | Forked) and event.memory]
    facts = {Fact(scope, *pair) for memory in memories for scope, kept in memory.items() for pair in kept.items()}
    remembered = {Fact(event.scope, event.key, event.value) for event in events if isinstance(event, Remembered)}
    return _Survivors(stamp, start, facts | remembered)
