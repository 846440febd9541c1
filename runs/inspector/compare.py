"""Two runs side by side: their paths aligned, where they part, and what differed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby, zip_longest

from designer import diff
from runs.inspector import values
from runs.models import Run
from runs.store import log
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.records import State, Turn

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
    item: str  # which one it worked on, in a fan
    error: str  # why it failed, where the run went on

    def matches(self, other: "ComparedTurn") -> bool:
        return replace(self, number=other.number, colour=other.colour) == other


@dataclass(frozen=True)
class Pair:
    left: ComparedTurn | None
    right: ComparedTurn | None

    @property
    def number(self) -> int:
        return next(entry.number for entry in self.entries if entry)

    @property
    def entries(self) -> tuple[ComparedTurn | None, ComparedTurn | None]:
        return self.left, self.right

    @property
    def is_in_fan(self) -> bool:
        return all(entry.item for entry in self.entries if entry)

    @property
    def verdict(self) -> str:
        if self.left is None or self.right is None or self.left.node != self.right.node:
            return "apart"
        return "same" if self.left.matches(self.right) else "reworded"


@dataclass(frozen=True)
class Stretch:
    """Pairs in a row. Those of a fan are folded away together."""

    is_fan: bool
    pairs: list[Pair]

    @property
    def differing(self) -> int:
        return sum(pair.verdict != "same" for pair in self.pairs)


@dataclass(frozen=True)
class Side:
    run: Run
    inputs: values.NamedValues
    entries: list[ComparedTurn]
    verdicts: list[values.GuardVerdict]
    variables: values.NamedValues


@dataclass(frozen=True)
class Comparison:
    sides: tuple[Side, Side]
    pairs: list[Pair]
    parting: int | None  # the first turn that another node took
    shared: int  # how many pairs come before that
    first_difference: int | None  # the first turn that differs in anything
    team_changes: list[diff.Difference]

    @property
    def stretches(self) -> list[Stretch]:
        return [Stretch(is_fan, list(pairs)) for is_fan, pairs in groupby(self.pairs, lambda pair: pair.is_in_fan)]

    @property
    def parting_pair(self) -> Pair | None:
        return self.pairs[self.shared] if self.shared < len(self.pairs) else None


def compare(left: Run, right: Run) -> Comparison:
    sides = _side(left), _side(right)
    ours, theirs = (side.entries for side in sides)
    in_step = [Pair(*both) for both in zip_longest(ours, theirs)]
    shared = next((index for index, pair in enumerate(in_step) if pair.verdict == "apart"), len(in_step))
    parting = in_step[shared].number if shared < len(in_step) else None
    difference = next((pair.number for pair in in_step if pair.verdict != "same"), None)
    pairs = [*in_step[:shared], *_aligned(ours[shared:], theirs[shared:])]
    return Comparison(sides, pairs, parting, shared, difference, _team_changes(left, right))


def _side(run: Run) -> Side:
    graph, state = log.graph_and_state(run)
    entries = [_entry(graph, state, turn) for turn in _in_causal_order(state)]
    return Side(
        run, [*state.start.inputs.items()], entries, values.guard_verdicts(state), values.variables(graph, state)
    )


def _in_causal_order(state: State) -> list[Turn]:
    """The turns by what led to what, so that it makes no difference which side-by-side branch answered first."""
    causes = {turn.number: _causes(state, turn) for turn in state.turns}
    depth: dict[int, int] = {}
    for number, earlier in causes.items():
        depth[number] = 1 + max((depth[cause] for cause in earlier), default=0)
    rank: dict[int, int] = {}
    for _, equally_deep in groupby(sorted(depth, key=depth.__getitem__), depth.__getitem__):
        for number in sorted(equally_deep, key=lambda number: sorted(rank[cause] for cause in causes[number])):
            rank[number] = len(rank)
    return [state.turn(number) for number in rank]


def _causes(state: State, turn: Turn) -> set[int]:
    causes = set(turn.after) or {scope.caller for scope in state.chain(turn.scope) if scope.caller}
    if turn.resumes:
        asked = (state.scopes[task.scope] for task in state.turn(turn.resumes).calls if task.scope is not None)
        causes.update(number for scope in asked for number in scope.turns)
    return {number for number in causes if 0 < number < turn.number}


def _entry(graph: Graph, state: State, turn: Turn) -> ComparedTurn:
    calls = tuple(
        (name, " → ".join(filter(None, (json.dumps(arguments, ensure_ascii=False), result))))
        for name, arguments, result in values.calls_of(turn)
    )
    item = values.item_label(values.outer_item(state, turn))
    return ComparedTurn(turn.number, turn.node, graph.colour(turn.node), turn.text, calls, item, turn.error)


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
