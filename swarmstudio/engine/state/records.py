"""What is known about a run after some of its events. `fold` builds it; nothing else changes it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from swarmstudio.engine.events import (
    Answered,
    Asked,
    Call,
    ExamplesMatched,
    Forked,
    GuardJudged,
    GuardStage,
    GuardStarted,
    Halted,
    Json,
    MemoryScope,
    ModelCalled,
    ModelFailed,
    ModelReplied,
    Notice,
    Reason,
    RunEnded,
    RunStarted,
    Spent,
    ToolFinished,
    ToolStarted,
    TurnKind,
    Via,
)
from swarmstudio.engine.state.archive import Archive
from swarmstudio.engine.state.trail import Trail, merge
from swarmstudio.text import fill

Status = Literal["queued", "running", "waiting", "completed", "failed", "cancelled"]
# A model call's first and last event. It has no first if it failed before it was sent.
EndedCall = tuple[ModelCalled | None, Spent]


@dataclass
class Totals:
    """What model calls used. A total is None while there is no reply, or once one reply lacked that count."""

    model_calls: int = 0  # a call and its retries are one
    replies: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    budget_tokens: int = 0  # estimated where the provider gave none
    known_cost: float = 0

    def add(self, spent: Spent) -> None:
        self.budget_tokens += spent.budget_tokens
        self.known_cost += spent.cost or 0
        if isinstance(spent, ModelFailed):
            self.model_calls += spent.reason is not None
            self.cost = None if self.cost is None else self.known_cost
            return
        first = self.replies == 0
        self.input_tokens = _sum(0 if first else self.input_tokens, spent.input_tokens)
        self.output_tokens = _sum(0 if first else self.output_tokens, spent.output_tokens)
        self.cost = self.known_cost if spent.cost is not None and (first or self.cost is not None) else None
        self.model_calls += 1
        self.replies += 1


def _sum(total: int | None, count: int | None) -> int | None:
    return None if total is None or count is None else total + count


def whole_sum(parts: Sequence[float | None]) -> float | None:
    """Unknown if any part is, or if there is none."""
    return sum(filter(None, parts)) if parts and None not in parts else None


@dataclass
class CallState:
    """One call of a reply, or a tool step's only call, and how far it has come."""

    call: Call
    asked: Asked | None = None
    answer: Answered | None = None
    started: ToolStarted | None = None
    interrupted: bool = False  # its worker went away while it ran
    finished: ToolFinished | None = None
    scope: int | None = None  # of a delegation
    result: str | None = None  # what the model is told
    # Of an answer to ask_user: the input guards that it has passed, by their team's scope, and the one that is at it.
    guards_passed: Counter[int] = field(default_factory=Counter)
    guard: "GuardCheck | None" = None
    blocked_answers: list[tuple[Asked, Answered]] = field(default_factory=list)

    @property
    def arguments(self) -> Json:
        """What the tool gets: the model's arguments, unless a person changed them."""
        if self.answer and self.answer.arguments is not None:
            return self.answer.arguments
        return self.started.arguments if self.started else self.call.arguments


@dataclass
class Step:
    """One reply, and what came of it."""

    reply: ModelReplied
    calls: list[CallState]
    reminder: Notice | None = None


@dataclass
class Turn:
    number: int
    node: str
    kind: TurnKind
    scope: int
    via: Via
    after: tuple[int, ...]  # the turns that led straight to it
    trail: Trail
    started_seq: int
    resumes: int | None = None  # the turn of the same agent that asked the delegates
    ended_seq: int | None = None
    outcome: Literal["reply", "handoff", "delegated", "failed", "stopped"] | None = None
    text: str = ""  # its last reply that was not empty, a tool step's result, or a person's answer
    error: str = ""  # why it failed, where the run went on
    steps: list[Step] = field(default_factory=list)
    matched: ExamplesMatched | None = None
    own_call: CallState | None = None  # of a tool step or a human step
    notices: list[Notice] = field(default_factory=list)
    calling: ModelCalled | None = None
    failures: list[ModelFailed] = field(default_factory=list)  # since the last reply
    fallback: str = ""  # the model that a failed call was last passed to
    paused: bool = False  # waiting for a person or a free slot, so that its clock stands still
    seconds: float = 0
    usage: Totals = field(default_factory=Totals)
    excused_calls: int = 0  # the steps that no limit counts: that of examples, and those from before fresh limits

    @property
    def calls(self) -> list[CallState]:
        """The calls now in hand."""
        if self.own_call:
            return [self.own_call]
        return self.steps[-1].calls if self.steps else []

    def call(self, id: str) -> CallState | None:
        return next((task for task in self.calls if task.call.id == id), None)

    def add_call(self, call: Call) -> CallState:
        """For an observed run, whose trace may show a call and not the reply that made it."""
        if not self.steps:
            self.steps.append(Step(ModelReplied(turn=self.number), []))
        self.steps[-1].calls.append(task := CallState(call))
        return task

    def known_call(self, id: str) -> CallState:
        if task := self.call(id):
            return task
        raise ValueError(f"Turn {self.number} has no call {id}.")

    @property
    def all_calls(self) -> list[CallState]:
        """Every call of the turn, in order."""
        return [self.own_call] if self.own_call else [task for step in self.steps for task in step.calls]

    @property
    def handoff(self) -> Call | None:
        """Unless the edge had closed, or its tool failed."""
        for task in self.calls:
            if task.call.kind == "handoff" and not (task.finished and task.finished.error):
                return task.call
        return None

    @property
    def is_routed_by_examples(self) -> bool:
        """Its only step is a handoff that no model made."""
        return self.matched is not None and self.matched.call is not None and len(self.steps) == 1

    @property
    def handoff_message(self) -> str:
        return str(self.handoff.arguments.get("message", "")) if self.handoff else ""


@dataclass
class Arrival:
    """A branch on its way to a node."""

    id: int
    scope: int
    node: str | None  # None: the team's entry
    via: Via
    source: str | None = None
    after: tuple[int, ...] = ()
    trail: Trail = field(default_factory=Trail)
    announced: bool = False  # its handoff event is stored


@dataclass
class Departure:
    """A reply that has yet to go down its node's flow edges."""

    id: int
    scope: int
    node: str
    after: tuple[int, ...]
    trail: Trail

    @property
    def output(self) -> str:
        return self.trail.last.text


@dataclass
class FanProgress:
    source: str
    items: list[Any]
    at_once: int
    turns_before: int  # how many the run had taken when it opened
    started: "list[Scope]" = field(default_factory=list)  # in the list's order
    running: int = 0


@dataclass(frozen=True)
class Item:
    index: int
    value: Any


@dataclass
class GuardCheck:
    stage: GuardStage
    index: int  # among its team's guards of that stage
    held: Arrival | None = None  # the entry, which starts once the message has passed
    event: GuardStarted | None = None  # where it checks an answer to ask_user
    question: str = ""
    verdict: GuardJudged | None = None


@dataclass(frozen=True)
class Saved:
    scope: int  # 0, or the item that has the value to itself for now
    name: str
    value: Any


@dataclass
class Scope:
    id: int
    kind: Literal["run", "team", "delegate", "fan", "item", "guard"]
    parent: int | None
    level: str  # the path of the team whose nodes run in it
    task: str
    node: str = ""  # the nested team, delegate or guard, or the node that a fan runs
    caller: int | None = None  # the turn that delegated
    halted: Halted | None = None
    turns: list[int] = field(default_factory=list)  # all within it, those of scopes inside it too
    tails: list[Departure] = field(default_factory=list)  # where its branches ended
    after: tuple[int, ...] = ()  # the turns that led to it
    trail: Trail = field(default_factory=Trail)  # as it began, or as its stop phrase left it
    output: str = ""
    room: int = 0  # the delegation, item or guard that it is in, whose turns are shown only to each other; or 0
    saves_to: int = 0  # the item that it is in, or 0
    saved: Json = field(default_factory=dict)
    item: Item | None = None
    guard: GuardCheck | None = None
    guards_passed: Counter[GuardStage] = field(default_factory=Counter)
    ending: Reason = "answered"  # why it ends, once its output guards have passed
    # What the limits count. A delegate's turns count towards the team that it is a member of.
    members: list[str] = field(default_factory=list)  # who had control, a nested team as one
    handoffs: int = 0
    team_calls: int = 0
    seconds: float = 0
    tokens: int = 0
    cost: float = 0

    @property
    def iterations(self) -> int:
        return len(self.members) - self.team_calls

    @property
    def is_team(self) -> bool:
        return self.kind in ("run", "team")

    @property
    def trail_at_end(self) -> Trail:
        return merge([self.trail, *(tail.trail for tail in self.tails)])


@dataclass(frozen=True)
class Hop:
    """An edge that was taken."""

    kind: Literal["handoff", "delegate", "flow", "return", "fork"]
    source: str
    target: str  # a node; it may be a nested team
    turn: int  # the turn that it began
    seq: int


@dataclass
class State:
    start: RunStarted
    seq: int = 0
    at: datetime | None = None
    status: Status = "queued"
    ended: RunEnded | None = None
    fork: Forked | None = None
    turns: list[Turn] = field(default_factory=list)
    guard_turns: list[Turn] = field(default_factory=list)
    node_history: list[str] = field(default_factory=list)
    hops: list[Hop] = field(default_factory=list)
    exits: list[tuple[str, str]] = field(default_factory=list)  # source and target of flow edges that began no turn
    scopes: list[Scope] = field(default_factory=list)
    fans: dict[int, FanProgress] = field(default_factory=dict)  # by scope
    saves: list[Saved] = field(default_factory=list)
    blocked: GuardJudged | None = None
    run_id: str = ""
    pending: dict[str, Asked] = field(default_factory=dict)
    memory: dict[MemoryScope, dict[str, str]] = field(default_factory=dict)
    usage: Totals = field(default_factory=Totals)
    calls: list[EndedCall] = field(default_factory=list)  # its own, so none that a fork copied
    inherited_cost: float = 0  # of the events that a fork copied; nobody pays for those again
    seconds: float = 0  # at work, so without any waiting
    archive: Archive = field(default_factory=Archive)
    room: dict[tuple[str, int | None], int] = field(default_factory=dict)  # by model and window, from overflows
    # What is live. Planning looks only at these, so a step costs the same however long the log is.
    open_turns: dict[int, Turn] = field(default_factory=dict)
    open_scopes: dict[int, Scope] = field(default_factory=dict)
    delegating: dict[int, Turn] = field(default_factory=dict)
    arrivals: dict[int, Arrival] = field(default_factory=dict)
    departures: dict[int, Departure] = field(default_factory=dict)
    branches: int = 0  # how many arrivals and departures there have been
    questions: int = 0

    def turn(self, number: int) -> Turn:
        return self.turns[number - 1] if number > 0 else self.guard_turns[-number - 1]

    def room_of(self, turn: int) -> int:
        return self.scopes[self.turn(turn).scope].room

    def chain(self, scope: int) -> list[Scope]:
        """A scope and those around it, innermost first."""
        found = [self.scopes[scope]]
        while (parent := found[-1].parent) is not None:
            found.append(self.scopes[parent])
        return found

    def team_scope(self, scope: int) -> Scope:
        """What counts this scope's turns: the call of a team, an item or a guard."""
        return next(found for found in self.chain(scope) if found.kind != "delegate")

    def task(self, scope: int) -> str:
        """What a scope works on: a delegate's task as it was given, or the user's with the inputs filled in."""
        text = self.scopes[scope].task
        return text if self.scopes[scope].guard or self.is_delegated(scope) else fill(text, self.start.inputs)

    def is_delegated(self, scope: int) -> bool:
        return any(found.kind == "delegate" for found in self.chain(scope))

    def within(self, scope: int, outer: int) -> bool:
        return any(found.id == outer for found in self.chain(scope))

    def working_scopes(self) -> list[Scope]:
        """The scopes whose clock is running: some turn inside is not waiting. Outermost first."""
        inner = {turn.scope for turn in self.open_turns.values() if not turn.paused}
        return [self.scopes[found] for found in sorted({outer.id for scope in inner for outer in self.chain(scope)})]
