"""What went wrong in a run that no error reports, read from its turns with no model."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from swarmstudio.engine import citations
from swarmstudio.engine.graph import Graph, name_of
from swarmstudio.engine.planner import limits
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.engine.state import report
from swarmstudio.engine.state.records import State, Turn
from swarmstudio.text import shorten

Kind = Literal[
    "back_and_forth",
    "circle",
    "repeated_objection",
    "narrated_handoff",
    "idle_entry",
    "history_trimmed",
    "failing_tool",
    "reply_cut_off",
    "cut_off",
    "over_budget",
    "invented_source",
]
TITLES: dict[Kind, str] = {
    "back_and_forth": "Back and forth",
    "circle": "Going in circles",
    "repeated_objection": "Repeated objection",
    "narrated_handoff": "Narrated handoff",
    "idle_entry": "Entry only passes on",
    "history_trimmed": "History left out",
    "failing_tool": "Failing tool",
    "over_budget": "Over budget",
    "reply_cut_off": "Reply cut off",
    "cut_off": "Output cut off",
    "invented_source": "Invented source",
}

# Draft, objection, revision, acceptance is four turns and is how a team should argue.
RALLY = 5
SMALLEST_CIRCLE = 3
ENDED_BY_A_LIMIT = (
    "max_handoffs",
    "max_iterations",
    "repetitive_handoff",
    "execution_timeout",
    "max_total_tokens",
    "max_cost",
)
FAILURES_IN_A_ROW = 2
ALIKE = 0.75  # the share of their words that two texts have in common
FEWEST_WORDS = 6
COMPARED_LENGTH = 1000
COMPARED_OBJECTIONS = 3
# A handoff message this long is work in itself.
BRIEFING_LENGTH = 300
LISTED_TURNS = 12

# Chinese and Japanese put no space between words, so each of their characters counts as one.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")


@dataclass(frozen=True)
class Finding:
    kind: Kind
    subject: str  # with `kind`, what it is about; a later finding about the same thing replaces this one
    message: str
    turns: tuple[int, ...]  # the first, and the latest few
    node: str
    field: str  # in the designer
    fix: str

    @property
    def title(self) -> str:
        return TITLES[self.kind]


@dataclass(frozen=True)
class _Chain:
    """Turns that follow each other by handoffs, and among them the returns: those since anyone new had a turn."""

    agents: frozenset[str]
    circle: tuple[str, ...] = ()  # the agents of the returns
    returns: int = 0
    turns: tuple[int, ...] = ()


def find(graph: Graph, state: State) -> list[Finding]:
    detector = Detector(graph, state)
    ended = sorted((turn for turn in state.turns if turn.ended_seq), key=lambda turn: turn.ended_seq or 0)
    found = [finding for turn in ended for finding in detector.after_turn(turn)]
    if state.ended:
        found += detector.after_run()
    return list({(finding.kind, finding.subject): finding for finding in found}.values())


class Detector:
    """Looks at each turn as it ends, with no work that grows with the run."""

    def __init__(self, graph: Graph, state: State) -> None:
        self._graph = graph
        self._state = state
        self._first_turns: dict[str, int] = {}
        self._rallies: dict[int, tuple[int, tuple[int, ...]]] = {}  # by last turn: its length, and its turns
        self._chains: dict[int, _Chain] = {}  # by last turn
        self._objections: dict[str, deque[tuple[int, list[frozenset[str]]]]] = defaultdict(
            lambda: deque(maxlen=COMPARED_OBJECTIONS)
        )
        self._failures: dict[str, tuple[int, tuple[int, ...]]] = {}
        self._evidence: dict[tuple[Kind, str], tuple[int, ...]] = {}

    def after_turn(self, turn: Turn) -> Iterator[Finding]:
        self._first_turns.setdefault(turn.node, turn.number)
        if self._tells_nothing(turn.node):
            return
        yield from self._back_and_forth(turn)
        yield from self._circle(turn)
        yield from self._repeated_objection(turn)
        yield from self._narrated_handoff(turn)
        yield from self._history_trimmed(turn)
        yield from self._failing_tool(turn)
        yield from self._invented_source(turn)

    def after_run(self) -> Iterator[Finding]:
        state = self._state
        yield from self._cut_off()
        yield from self._over_budget()
        if not state.turns or self._tells_nothing(state.turns[0].node):
            return
        yield from self._idle_entry(state.turns[0])
        length, turns = self._rallies.get(len(state.turns), (0, ()))
        if state.ended and state.ended.reason == "repetitive_handoff" and 2 <= length < RALLY:
            yield self._rally(state.turns[-1], length, turns)
        chain = self._chains.get(len(state.turns))
        if chain and len(chain.circle) >= SMALLEST_CIRCLE and state.ended and state.ended.reason in ENDED_BY_A_LIMIT:
            yield _going_round(chain)

    def _tells_nothing(self, node: str) -> bool:
        """A dry run follows the edges whatever the prompts say, and a fork's team may no longer have the node."""
        start = self._state.start
        return node not in self._graph.nodes or self._graph.model(node, start.default_model, start.model) == DRY_RUN

    def _handed_by(self, turn: Turn) -> Turn | None:
        """The turn that handed off to this one, unless either is a router, whose job is to go to and fro."""
        if turn.via != "handoff" or len(turn.after) != 1:
            return None
        before = self._state.turn(turn.after[0])
        return None if self._graph.is_router(turn.node) or self._graph.is_router(before.node) else before

    def _back_and_forth(self, turn: Turn) -> Iterator[Finding]:
        if (before := self._handed_by(turn)) is None:
            return
        earlier = self._handed_by(before)
        goes_on = earlier is not None and earlier.node == turn.node
        length, turns = self._rallies[before.number] if goes_on else (1, (before.number,))
        self._rallies[turn.number] = rally = (length + 1, _adding(turns, turn.number))
        if length + 1 >= RALLY:
            yield self._rally(turn, *rally)

    def _rally(self, last: Turn, length: int, turns: tuple[int, ...]) -> Finding:
        opener = self._state.turn(turns[0]).node
        other = last.node if last.node != opener else self._state.turn(last.after[0]).node
        message = f"{opener} and {other} passed the task between them for {length} turns, {turns[0]} to {turns[-1]}."
        return Finding("back_and_forth", str(turns[0]), message, turns, other, "prompt", f"Tell {other} when to accept")

    def _circle(self, turn: Turn) -> Iterator[Finding]:
        """A second round is how a team should revise. Passing the task on into a third goes nowhere."""
        if (before := self._handed_by(turn)) is None:
            return
        chain = self._chains.pop(before.number, None) or _Chain(frozenset({before.node}))
        if turn.node in chain.agents:
            circle = chain.circle if turn.node in chain.circle else (*chain.circle, turn.node)
            chain = _Chain(chain.agents, circle, chain.returns + 1, _adding(chain.turns, turn.number))
        else:
            chain = _Chain(chain.agents | {turn.node})
        self._chains[turn.number] = chain
        if turn.outcome == "handoff" and chain.returns > len(chain.circle) >= SMALLEST_CIRCLE:
            yield _going_round(chain)

    def _sends_back(self, turn: Turn) -> bool:
        """Whether the turn returns work to someone who had it first. A revision is meant to resemble its draft."""
        if turn.kind != "agent" or self._graph.is_router(turn.node):
            return False
        if turn.outcome == "handoff" and turn.handoff:
            targets = [turn.handoff.target]
        else:
            edges = self._graph.edges(turn.node, "flow") if turn.outcome == "reply" else []
            targets = [self._graph.target(turn.node, edge) for edge in edges if edge.condition]
        own = self._first_turns[turn.node]
        return any(self._first_turns.get(to, own) < own and not self._graph.is_router(to) for to in targets)

    def _repeated_objection(self, turn: Turn) -> Iterator[Finding]:
        if not self._sends_back(turn):
            return
        texts = turn.handoff_message, turn.text
        said = {text: words for text in texts if len(words := _words(text)) >= FEWEST_WORDS}
        earlier = self._objections[turn.node]
        repeats = [
            (number, text) for number, old in earlier for text in said if any(_alike(said[text], o) for o in old)
        ]
        earlier.append((turn.number, list(said.values())))
        if repeats:
            number, text = repeats[-1]
            self._note("repeated_objection", turn.node, number)
            turns = self._note("repeated_objection", turn.node, turn.number)
            message = f"{turn.node} said nearly the same in turns {number} and {turn.number}: “{shorten(text, 90)}”"
            fix = f"Tell {turn.node} to raise a point only once"
            yield Finding("repeated_objection", turn.node, message, turns, turn.node, "prompt", fix)

    def _narrated_handoff(self, turn: Turn) -> Iterator[Finding]:
        kinds = {notice.kind for notice in turn.notices}
        if kinds & {"narrated_handoff", "narrated_again"}:
            result = "and a reminder did not help" if "narrated_again" in kinds else "until it was reminded"
            message = f"{turn.node} wrote that it would hand off but made no call in turn {turn.number}, {result}."
            turns = self._note("narrated_handoff", turn.node, turn.number)
            fix = f"Tell {turn.node} to call the transfer tool"
            yield Finding("narrated_handoff", turn.node, message, turns, turn.node, "prompt", fix)

    def _history_trimmed(self, turn: Turn) -> Iterator[Finding]:
        if any(notice.kind == "history_trimmed" for notice in turn.notices):
            turns = self._note("history_trimmed", "", turn.number)
            message = f"From turn {turns[0]}, older turns no longer fitted the model's context and were left out."
            yield Finding("history_trimmed", "", message, turns, turn.node, "num_ctx", "Raise the context size")

    def _failing_tool(self, turn: Turn) -> Iterator[Finding]:
        for task in (task for step in turn.steps for task in step.calls):
            refused = task.answer is not None and task.answer.approve is False
            if task.finished is None or refused:
                continue
            tool = task.finished.tool
            count, turns = self._failures.pop(tool, (0, ()))
            if not task.finished.error:
                continue
            count, turns = self._failures[tool] = count + 1, _adding(turns, turn.number)
            if count >= FAILURES_IN_A_ROW:
                message = f"{tool} failed {count} times in a row: “{shorten(task.finished.result, 120)}”"
                yield Finding("failing_tool", tool, message, turns, turn.node, "tools", f"Check {tool}")

    def _invented_source(self, turn: Turn) -> Iterator[Finding]:
        if labels := citations.invented("\n".join(step.reply.text for step in turn.steps), self._state):
            message = f"{turn.node} cited “{shorten(labels[0], 60)}” in turn {turn.number}, which no tool returned."
            turns = self._note("invented_source", turn.node, turn.number)
            fix = f"Tell {turn.node} to cite only what it found"
            yield Finding("invented_source", turn.node, message, turns, turn.node, "prompt", fix)

    def _cut_off(self) -> Iterator[Finding]:
        """Only the end of a run shows whether what was cut off is in its output."""
        cut = [(turn, step.reply.text) for turn in self._state.turns for step in turn.steps if step.reply.cut_off]
        # However a team puts its output together, a blank line parts each reply from the next.
        output = f"{report.output(self._graph, self._state).rstrip()}\n\n" if cut else ""
        for turn, text in cut:
            in_output = bool(text.strip()) and f"{text.strip()}\n\n" in output
            kind: Kind = "cut_off" if in_output else "reply_cut_off"
            what = "the output" if in_output else "its reply"
            message = f"{turn.node} reached the token limit in turn {turn.number}, so {what} is not whole."
            turns = self._note(kind, turn.node, turn.number)
            yield Finding(kind, turn.node, message, turns, turn.node, "max_tokens", "Raise max_tokens")

    def _over_budget(self) -> Iterator[Finding]:
        """A run that its budget stopped says so already."""
        if self._state.status == "completed":
            for scope, limit, message in limits.overspent(self._graph, self._state):
                about, turns = f"{scope.level} {limit}", tuple(scope.turns[-1:])
                yield Finding("over_budget", about, message, turns, scope.level, f"limits.{limit}", f"Change {limit}")

    def _idle_entry(self, first: Turn) -> Iterator[Finding]:
        node = first.node
        own = [turn for turn in self._state.turns if turn.node == node]
        if self._state.start.entry or self._graph.is_router(node) or not all(map(self._only_passes_on, own)):
            return
        turns = tuple(turn.number for turn in own[:LISTED_TURNS])
        message = f"{node} is the entry, but it handed the task on without adding anything."
        yield Finding("idle_entry", node, message, turns, node, "prompt", f"Give {node} work to do first")

    def _only_passes_on(self, turn: Turn) -> bool:
        """Passing on at once is the design where the team says when to choose between drawn edges."""
        if turn.outcome != "handoff" or turn.handoff is None:
            return False
        drawn = self._graph.level(turn.node).team.handoffs == "drawn"
        edges = self._graph.edges(turn.node, "handoff")
        if drawn and any(edge.when and edge.to == name_of(turn.handoff.target) for edge in edges):
            return False
        used_tools = any(task.finished for step in turn.steps for task in step.calls)
        said_something = bool(turn.text.strip()) or len(turn.handoff_message) >= BRIEFING_LENGTH
        return not used_tools and not said_something

    def _note(self, kind: Kind, subject: str, turn: int) -> tuple[int, ...]:
        turns = self._evidence[kind, subject] = _adding(self._evidence.get((kind, subject), ()), turn)
        return turns


def _going_round(chain: _Chain) -> Finding:
    (*others, last), turns = chain.circle, chain.turns
    message = (
        f"{', '.join(others)} and {last} had each had the task, and passed it round for {chain.returns} more turns, "
        f"{turns[0]} to {turns[-1]}."
    )
    return Finding("circle", str(turns[0]), message, turns, last, "prompt", f"Tell {last} when to finish")


def _adding(turns: tuple[int, ...], turn: int) -> tuple[int, ...]:
    listed = turns if turn in turns else (*turns, turn)
    return listed if len(listed) <= LISTED_TURNS else (listed[0], *listed[2:])


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text[:COMPARED_LENGTH].casefold()))


def _alike(words: frozenset[str], others: frozenset[str]) -> bool:
    return 2 * len(words & others) >= ALIKE * (len(words) + len(others))
