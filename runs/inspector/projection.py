"""A run as the browser gets it: rows to display, each stamped with the event that made it true.

Rows are only ever added. The run as it stood at any event is the last row of each id up to that seq, so the browser
replays by filtering, and no event is interpreted outside Python.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import TypedDict

from runs.findings import Detector
from runs.inspector import rows
from runs.inspector.items import items
from runs.inspector.row_types import IdleRow, Row, Stamp
from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state import fold
from swarmstudio.engine.state.records import Saved, State, Totals

# A wait for a person may last days. On the timeline it takes this share of the time before it, and at least a second.
IDLE_SHARE = 0.08
NOTABLE_IDLE_SECONDS = 1


class Patch(TypedDict):
    seq: int  # of the last event folded
    t: float  # its time on the timeline, in seconds
    age: float  # how long ago it happened
    rows: list[ev.Json]  # each a Row with its Stamp


class Projection:
    state: State

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._t = 0.0
        self._hops = self._saves = 0
        self._calls: dict[int, int] = {}
        self._shown: dict[str, Row] = {}
        self._remembered: set[tuple[ev.MemoryScope, str]] = set()
        self._turns: Counter[str] = Counter()
        self._seconds: dict[str, float] = defaultdict(float)
        self._usage: dict[str, Totals] = defaultdict(Totals)

    def skip(self, events: Iterable[ev.Event]) -> None:
        """Take in the events whose rows the viewer already has."""
        for event in events:
            self._advance(event)

    def apply(self, events: Iterable[ev.Event]) -> Patch:
        made: list[ev.Json] = []
        for event in events:
            fresh = [*self._advance(event), *items(self._graph, self.state, event, self._calls)]
            stamp = Stamp(seq=event.seq, t=round(self._t, 4))
            made += [{**row, **stamp} for row in fresh]
        age = (datetime.now(UTC) - self.state.at).total_seconds() if self.state.at else 0
        return {"seq": self.state.seq, "t": round(self._t, 4), "age": round(max(age, 0), 3), "rows": made}

    def _advance(self, event: ev.Event) -> list[Row]:
        if isinstance(event, ev.RunStarted):
            self.state = fold.begin(event)
            self._detector = Detector(self._graph, self.state)
            first = self._graph.initial_state | event.state
            made: list[Row] = [rows.variable_row(self.state, Saved(0, *pair)) for pair in first.items()]
        else:
            made = self._pass_time(event)
            fold.apply(self.state, event)
        made += self._consequences(event)
        for index in range(self._hops, len(self.state.hops)):
            made += rows.hop_rows(self.state, index)
        self._hops = len(self.state.hops)
        saver = event.turn if isinstance(event, ev.ToolFinished | ev.TurnEnded) else None
        made += (rows.variable_row(self.state, saved, saver) for saved in self.state.saves[self._saves :])
        self._saves = len(self.state.saves)
        run = rows.run_row(self.state)
        if self._is_news(run | {"seconds": 0}):  # the page's own clock counts the seconds in between
            made.append(run)
        return made

    def _pass_time(self, event: ev.Event) -> list[Row]:
        state = self.state
        passed = max((event.at - state.at).total_seconds(), 0) if state.at else 0
        idle = state.status != "running" or isinstance(event, ev.RunResumed | ev.WorkerSlept | ev.Forked)
        if not idle:
            self._t += passed
        elif state.turns:
            start = self._t
            self._t += min(passed, max(NOTABLE_IDLE_SECONDS, IDLE_SHARE * start))
            if passed > NOTABLE_IDLE_SECONDS:
                row: IdleRow = {
                    "kind": "idle",
                    "id": f"idle:{event.seq}",
                    "from": start,
                    "seconds": passed,
                    "why": "fork"
                    if isinstance(event, ev.Forked)
                    else "person"
                    if state.status == "waiting"
                    else "worker",
                }
                return [row]
        return []

    def _consequences(self, event: ev.Event) -> Iterator[Row]:
        state = self.state
        match event:
            case ev.RunStarted() | ev.Forked():
                yield from self._whole_memory()
                yield from self._counts(0)
            case ev.Remembered():
                self._remembered.add((event.scope, event.key))
                yield rows.memory_row(event.scope, event.key, event.value)
            case ev.TurnStarted():
                turn = state.turn(event.turn)
                self._turns[turn.node] += 1
                yield rows.turn_row(self._graph, state, turn)
                yield self._node(turn.node)
                yield from self._counts(turn.scope)
            case ev.ModelCalled():
                self._calls[event.turn] = event.seq
            case ev.ModelReplied() | ev.ModelFailed():
                turn = state.turn(event.turn)
                self._usage[turn.node].add(event)
                yield rows.progress_row(turn)
                yield from self._counts(turn.scope)
            case ev.TurnEnded():
                turn = state.turn(event.turn)
                self._seconds[turn.node] += turn.seconds
                yield rows.progress_row(turn)
                yield self._node(turn.node)
                if turn.number > 0:
                    yield from map(rows.finding_row, self._detector.after_turn(turn))
            case ev.Flowed():
                yield from rows.exit_rows(event)
            case ev.RunEnded():
                yield from self._counts(0)
                yield from map(rows.finding_row, self._detector.after_run())

    def _node(self, path: str) -> Row:
        return rows.node_row(path, self._turns[path], self._seconds[path], self._usage[path])

    def _counts(self, scope: int) -> Iterator[Row]:
        teams = (found for found in self.state.chain(scope) if found.is_team)
        # A fork may begin with turns of a nested team that its own version no longer has.
        known = (team for team in teams if team.level in self._graph.levels)
        return filter(self._is_news, (rows.counts_row(self._graph, team) for team in known))

    def _whole_memory(self) -> Iterator[Row]:
        now = {(scope, key): value for scope, kept in self.state.memory.items() for key, value in kept.items()}
        for scope, key in sorted(self._remembered | now.keys()):
            yield rows.memory_row(scope, key, now.get((scope, key)))
        self._remembered = set(now)

    def _is_news(self, row: Row) -> bool:
        changed = self._shown.get(row["id"]) != row
        self._shown[row["id"]] = row
        return changed
