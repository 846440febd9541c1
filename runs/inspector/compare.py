"""Two runs side by side: their paths aligned, where they part, and what differed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from designer import diff
from runs.models import Run
from runs.store import log
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.records import Turn

# Aligning exactly is cubic at worst. Past this, only nodes that are rare in the paths anchor them.
MOST_ALIGNED_PAIRS = 300 * 300


@dataclass(frozen=True)
class ComparedTurn:
    """A turn, by what it did."""

    number: int
    node: str
    colour: int
    text: str
    calls: tuple[tuple[str, str], ...]  # each call's name, with its arguments and what it gave

    def matches(self, other: "ComparedTurn") -> bool:
        return (self.node, self.text, self.calls) == (other.node, other.text, other.calls)


@dataclass(frozen=True)
class Pair:
    left: ComparedTurn | None
    right: ComparedTurn | None

    @property
    def entries(self) -> tuple[ComparedTurn | None, ComparedTurn | None]:
        return self.left, self.right

    @property
    def verdict(self) -> str:
        if self.left is None or self.right is None or self.left.node != self.right.node:
            return "apart"
        return "same" if self.left.matches(self.right) else "reworded"


@dataclass(frozen=True)
class Side:
    run: Run
    inputs: dict[str, str]
    entries: list[ComparedTurn]


@dataclass(frozen=True)
class Comparison:
    sides: tuple[Side, Side]
    pairs: list[Pair]
    parting: int | None  # the first turn that another node took
    first_difference: int | None  # the first turn that differs in anything
    team_changes: list[diff.Difference]


def compare(left: Run, right: Run) -> Comparison:
    sides = _side(left), _side(right)
    ours, theirs = (side.entries for side in sides)
    verdicts = [Pair(*both).verdict for both in zip_longest(ours, theirs)]
    parting = verdicts.index("apart") + 1 if "apart" in verdicts else None
    difference = next((number for number, verdict in enumerate(verdicts, 1) if verdict != "same"), None)
    shared = parting - 1 if parting else len(verdicts)
    pairs = [*map(Pair, ours[:shared], theirs[:shared]), *_aligned(ours[shared:], theirs[shared:])]
    return Comparison(sides, pairs, parting, difference, _team_changes(left, right))


def _side(run: Run) -> Side:
    graph, state = log.graph_and_state(run)
    return Side(run, state.start.inputs, [_entry(graph, turn) for turn in state.turns])


def _entry(graph: Graph, turn: Turn) -> ComparedTurn:
    calls = tuple(
        (task.call.name, " → ".join(filter(None, (json.dumps(task.arguments, ensure_ascii=False), task.result))))
        for step in turn.steps
        for task in step.calls
    )
    return ComparedTurn(turn.number, turn.node, graph.colour(turn.node), turn.text, calls)


def _aligned(ours: list[ComparedTurn], theirs: list[ComparedTurn]) -> Iterator[Pair]:
    """Stretches that went through the same nodes come to lie beside each other."""
    paths = [entry.node for entry in ours], [entry.node for entry in theirs]
    matcher = SequenceMatcher(None, *paths, autojunk=len(ours) * len(theirs) > MOST_ALIGNED_PAIRS)
    for _, our_start, our_end, their_start, their_end in matcher.get_opcodes():
        yield from (Pair(*both) for both in zip_longest(ours[our_start:our_end], theirs[their_start:their_end]))


def _team_changes(left: Run, right: Run) -> list[diff.Difference]:
    """Where the nodes stand on the canvas changes no run."""
    found = diff.changes(json.loads(left.version.document), json.loads(right.version.document))
    return [change for change in found if change.verb != "moved"]
