"""The rows that the run page is sent. `npm run types:generate` writes the page's TypeScript types from these.

A row is about one thing, named by its `id`, and holds from its `seq` until the next row with that id.
"""

from typing import Literal, TypedDict

from swarmstudio.engine.events import GuardStage, Likeness, MemoryScope, Mode, NoticeKind, Reason, Via
from swarmstudio.engine.state.records import Status

Ends = TypedDict("Ends", {"from": str, "to": str})
Since = TypedDict("Since", {"from": float})


class Stamp(TypedDict):
    """What the projection adds to every row: the event that made it true, and its time on the timeline."""

    seq: int
    t: float


class BaseRow(TypedDict):
    id: str


class InTurn(BaseRow):
    turn: int


class UsageCounts(TypedDict):
    """A count or a cost that the provider did not give is null."""

    calls: int
    input: int | None
    output: int | None
    cost: float | None
    partial: bool  # some call gave no reply, and what it used is not in the counts


class StatusRow(BaseRow):
    kind: Literal["run"]
    status: Status
    reason: Reason | None
    message: str
    capped: bool  # its `max_cost` is the owner's monthly cap, and not the team's limit
    working: bool
    seconds: float
    usage: UsageCounts


class CountsRow(BaseRow):
    """What a team's limits count, in its latest call."""

    kind: Literal["counts"]
    level: str
    handoffs: int
    turns: int
    tokens: int
    cost: float
    repetition: int


class ItemOfFan(TypedDict):
    fan: int  # as in its FanRow
    index: int  # counted from 0
    text: str


class TurnRow(BaseRow):
    """What never changes about a turn. A guard's number is negative."""

    kind: Literal["turn"]
    number: int
    node: str
    step: str
    colour: int
    via: Via
    after: list[int]
    depth: int
    beside: int | None
    item: ItemOfFan | None  # the innermost one that it works on


class ProgressRow(BaseRow):
    kind: Literal["progress"]
    number: int
    outcome: str | None
    seconds: float
    usage: UsageCounts


class NodeRow(BaseRow):
    kind: Literal["node"]
    node: str
    turns: int
    seconds: float
    usage: UsageCounts


class HopRow(BaseRow, Ends):
    """An edge taken, with the turn that it began, if it began one."""

    kind: Literal["hop"]
    via: Via
    turn: int | None


class MemoryRow(BaseRow):
    """A value of null was forgotten."""

    kind: Literal["memory"]
    scope: MemoryScope
    key: str
    value: str | None


class VariableRow(BaseRow):
    """A variable of the thread's state, as JSON. Within an item it is that item's own, until the fan ends."""

    kind: Literal["variable"]
    name: str
    value: str
    more: bool  # the value is cut short
    turn: int | None  # the one that saved it
    item: ItemOfFan | None


class FindingRow(BaseRow):
    kind: Literal["finding"]
    title: str
    message: str
    turns: list[int]
    node: str
    field: str
    fix: str


class IdleRow(BaseRow, Since):
    kind: Literal["idle"]
    seconds: float
    why: Literal["person", "worker", "fork"]


class AnswerRow(BaseRow):
    kind: Literal["answer"]
    question: str
    text: str
    approve: bool | None
    changed: bool
    reason: str
    by: str


class MatchRow(InTurn):
    """The message was compared with examples. The fields are those of the event."""

    kind: Literal["match"]
    outcome: Literal["handoff", "stay", "model"]
    likeness: Likeness | None
    route: str
    nearest: str
    withheld: list[str]
    problem: str


class QueuedRow(InTurn):
    kind: Literal["queued"]
    model: str


class CallRow(InTurn):
    kind: Literal["call"]
    model: str
    mode: Mode


class CallFailure(TypedDict):
    kind: Literal["retry", "adapt", "overflow", "fatal", "stopped"]
    error: str
    retry: float | None
    fallback: str


class ReplyRow(InTurn):
    kind: Literal["reply"]
    call: int | None
    html: str
    reasoning: str
    usage: UsageCounts
    cutOff: bool
    failure: CallFailure | None


class ToolRow(InTurn):
    kind: Literal["tool"]
    call: str
    tool: str
    brief: str
    arguments: str


class ResultRow(InTurn):
    kind: Literal["result"]
    call: str
    tool: str
    text: str
    more: bool
    error: bool


class AskRow(InTurn):
    kind: Literal["ask"]
    question: str
    wants: Literal["question", "human", "approval", "rerun"]
    node: str
    html: str
    choices: list[str]
    approvers: list[str]
    tool: str
    arguments: str  # empty if the tool takes none
    given: str  # the arguments that the run supplies, as JSON; empty if there are none
    deadline: str  # when an approval is refused if nobody has answered; empty for never


class NoticeRow(InTurn):
    kind: Literal["notice"]
    about: NoticeKind
    message: str
    reminder: str


class HandoffRow(InTurn):
    kind: Literal["handoff"]
    to: str
    message: str
    context: str


class DelegateRow(InTurn):
    kind: Literal["delegate"]
    to: str
    message: str


class FlowRow(InTurn):
    kind: Literal["flow"]
    source: str
    to: list[str]
    item: ItemOfFan | None  # the one in which it happened. After a fan, `turn` lies in an item deeper than that


class FanRow(InTurn):
    """A flow edge with `each`. Its items' turns follow."""

    kind: Literal["fan"]
    fan: int
    source: str
    to: str
    count: int
    atOnce: int
    colour: int
    item: ItemOfFan | None  # of a fan around it


class GuardRow(InTurn):
    """A guard's verdict. `turn` is the last one before it, or 0, and `guardTurn` is the guard's own."""

    kind: Literal["guard"]
    node: str
    stage: GuardStage
    passed: bool
    reply: str
    error: str
    guardTurn: int | None


class FailedRow(InTurn):
    """The turn failed, and its `if: failed` edges are taken."""

    kind: Literal["failed"]
    error: str


class ReturnRow(InTurn):
    kind: Literal["return"]
    node: str
    caller: str | None
    reason: Reason
    failure: str
    item: ItemOfFan | None  # as in a FlowRow


class ForkedRow(InTurn):
    kind: Literal["forked"]
    source: str
    change: str


class ResumedRow(InTurn):
    kind: Literal["resumed"]


# What happens inside a turn, and after one. A fork or a restart may come at either place.
TurnItem = MatchRow | QueuedRow | CallRow | ReplyRow | ToolRow | ResultRow | AskRow | NoticeRow | ForkedRow | ResumedRow
Move = HandoffRow | DelegateRow | FlowRow | GuardRow | FailedRow | ReturnRow | ForkedRow | ResumedRow
Row = (
    StatusRow
    | CountsRow
    | TurnRow
    | ProgressRow
    | NodeRow
    | HopRow
    | MemoryRow
    | VariableRow
    | FanRow
    | FindingRow
    | IdleRow
    | AnswerRow
    | TurnItem
    | Move
)
