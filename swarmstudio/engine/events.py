"""The facts of a run. This is a stored format: add fields with defaults, and never rename or remove one.

Turns are numbered from 1 in the order of `node_history`. Guards are not in it, and their turns are numbered -1, -2 and
so on. A scope is a stretch of work that has its own task or its own limits: scope 0 is the run, and each delegation,
call of a nested team, guard, fan and item of a fan opens another.
"""

import operator
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, TypeAdapter
from pydantic_core import PydanticSerializationError

from swarmstudio.text import storable_value

FORMAT = 1
# Stands in a log where a fact or an earlier run has been deleted since.
DELETED = "[deleted]"

Json = dict[str, Any]
Mode = Literal["tools", "schema", "prompt", "dry-run"]
MemoryScope = Literal["thread", "user"]
Via = Literal["entry", "handoff", "delegate", "flow", "return", "fork"]
TurnKind = Literal["agent", "tool", "human", "reply"]
Decider = Literal["model", "examples"]
Likeness = Literal["clear", "unsure", "unlike"]
GuardStage = Literal["input", "output"]
Reason = Literal[
    "answered",
    "stop_phrase",
    "blocked",
    "cancelled",
    "max_handoffs",
    "max_iterations",
    "execution_timeout",
    "node_timeout",
    "repetitive_handoff",
    "max_model_calls",
    "max_items",
    "max_total_tokens",
    "max_cost",
    "model_error",
    "context_overflow",
    "tool_error",
    "stalled",
    "worker_lost",
    "program_error",  # an observed program failed, in neither a model call nor a tool
    "incomplete",  # an observed run whose trace lacks its end
]
NoticeKind = Literal[
    "repair",  # the provider layer fixed a reply, such as a call written into the text
    "invalid_call",
    "ignored_handoff",
    "refused",  # by a plugin's hook
    "narrated_handoff",  # the reminder
    "narrated_again",  # the reminder did not help, and the turn ended
    "repeated_call",  # the reminder
    "tools_withheld",  # the reminder did not help, so the next call is offered no tools
    "early_handoff",  # made before the agent wrote its section, so the next call is offered nothing
    "empty_reply",
    "must_hand_off",
    "output_schema",
    "history_trimmed",
    "request_changed",  # a setting or an image that the model does not take was left out
]
Time = Annotated[datetime, PlainSerializer(lambda at: at.isoformat(timespec="microseconds"), when_used="json")]
UNSTAMPED = datetime.fromtimestamp(0, UTC)

T = TypeVar("T")
# Left out of the JSON when it is empty, so that a run stores nothing for what it does not use.
IfAny = Annotated[T, Field(exclude_if=operator.not_)]


class Record(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)


class FileRef(Record):
    """A file, whose bytes are stored apart from the log."""

    id: str
    name: str
    size: int
    image: str = ""  # its media type, if it is an image that models take


FileRefs = IfAny[list[FileRef]]


class Exchange(Record):
    """One earlier run of the thread: what the user said, what the team did, and what it answered."""

    task: str
    notes: str = ""
    reply: str = ""
    number: int = 0  # its place in the thread; a deleted run leaves a gap
    files: FileRefs = []


class Call(Record):
    """One call in a model's reply, read against what the model was offered."""

    id: str
    name: str
    arguments: Json = {}
    kind: Literal["tool", "handoff", "delegate", "rejected"]
    target: str = ""  # the node's path, or the tool's name in the team file
    function: str = ""  # which of that tool's functions; an MCP tool has many
    error: str = ""  # why it was rejected, as the model is told
    extra: Json | None = None  # what the provider wants back with the call


class Signed(Record):
    """What a provider wants back with a reply, such as signed reasoning. No other model is sent it."""

    by: str  # connection/model
    parts: list[Json]


class Pieces(Record):
    """A request's text, as ranges of the run's archive after `new` is added to it."""

    new: list[str]
    ranges: list[tuple[int, int]]
    # The pieces that are earlier runs' text: index in `new`, exchange number, how many in a row, index in `STUBS`.
    quoted: IfAny[list[tuple[int, int, int, int]]] = []


class Fan(Record):
    """A flow edge with `each`, and the list that it found."""

    to: str
    items: list[Any]
    at_once: int


class BaseEvent(Record):
    seq: int = 0
    at: Time = UNSTAMPED


class RunStarted(BaseEvent):
    type: Literal["run_started"] = "run_started"
    format: int = FORMAT
    task: str
    inputs: dict[str, str] = {}
    default_model: str
    model: str | None = None  # overrides every model in the team
    entry: str | None = None  # the thread's active agent
    history: list[Exchange] = []
    memory: dict[MemoryScope, dict[str, str]] = {}
    guest: str | None = None
    state: Json = {}  # what the thread's earlier runs saved
    files: FileRefs = []

    @property
    def thread_files(self) -> list[FileRef]:
        """Those of the earlier messages, then its own."""
        return [*(file for exchange in self.history for file in exchange.files), *self.files]


class RunResumed(BaseEvent):
    """A worker took the run up, for the first time or again. The time since the last event is on no clock."""

    type: Literal["run_resumed"] = "run_resumed"
    run: str = ""  # its id, which in a fork differs from that of the events before


class WorkerSlept(BaseEvent):
    """The worker did not run for this long, as when a laptop sleeps. No time limit counts it."""

    type: Literal["worker_slept"] = "worker_slept"
    seconds: float


class RunWaiting(BaseEvent):
    type: Literal["run_waiting"] = "run_waiting"


class RunEnded(BaseEvent):
    type: Literal["run_ended"] = "run_ended"
    status: Literal["completed", "failed", "cancelled"]
    reason: Reason
    message: str = ""


class Forked(BaseEvent):
    """Everything before this event was copied from another run."""

    type: Literal["forked"] = "forked"
    source: str
    turn: int
    change: str  # in words
    next: str | None = None
    memory: dict[MemoryScope, dict[str, str]] | None = None
    fresh_limits: bool = False
    already_ran: list[str] = []  # tools that are not repeatable, and ran after this point in another run
    default_model: str | None = None
    model: str | None = None


class ScopeStarted(BaseEvent):
    """A nested team was called."""

    type: Literal["scope_started"] = "scope_started"
    scope: int
    node: str
    arrivals: list[int]


class ItemStarted(BaseEvent):
    """The next item of a fan's list got its branch."""

    type: Literal["item_started"] = "item_started"
    scope: int
    fan: int  # the fan's scope


class GuardStarted(BaseEvent):
    type: Literal["guard_started"] = "guard_started"
    scope: int
    guarded: int  # the scope of the team whose guard it is
    stage: GuardStage
    node: str
    text: str  # the message, the answer or the output
    turn: int | None = None  # with `call`, the ask_user whose answer it checks
    call: str = ""


class GuardJudged(BaseEvent):
    """The guard's scope is over. Unless it passed, `reply` ends the run, or heads a question that is asked again."""

    type: Literal["guard_judged"] = "guard_judged"
    scope: int
    passed: bool
    reply: str = ""
    error: str = ""  # why it could not answer


class ScopeEnded(BaseEvent):
    """A scope other than the run is done. With a `reason` other than answered or stop_phrase, it failed."""

    type: Literal["scope_ended"] = "scope_ended"
    scope: int
    reason: Reason
    output: str
    caught: bool = False  # a nested team failed, and its `if: failed` edges are taken
    save_as: str = ""


class Halted(BaseEvent):
    """Everything in the scope must stop: a limit fired, a turn failed, or a person said so."""

    type: Literal["halted"] = "halted"
    scope: int
    reason: Reason
    message: str = ""
    turn: int | None = None  # the turn that failed


class TurnStarted(BaseEvent):
    type: Literal["turn_started"] = "turn_started"
    turn: int
    node: str
    kind: TurnKind
    arrivals: list[int]  # the branches that it takes up; several at a join


class TurnEnded(BaseEvent):
    type: Literal["turn_ended"] = "turn_ended"
    turn: int
    outcome: Literal["reply", "handoff", "delegated", "failed", "stopped"]
    text: str | None = None  # only where it is not the reply as it came: less the stop phrase, or bare JSON
    stop_phrase: bool = False
    error: IfAny[str] = ""  # why it failed, where its `if: failed` edges are taken
    save_as: IfAny[str] = ""


class Handoff(BaseEvent):
    type: Literal["handoff"] = "handoff"
    source: str = Field(validation_alias="from", serialization_alias="from")
    to: str
    message: str
    context: Json | None = None
    turn: int
    arrival: int
    by: Decider = "model"


class Delegated(BaseEvent):
    type: Literal["delegate"] = "delegate"
    source: str = Field(validation_alias="from", serialization_alias="from")
    to: str
    task: str
    turn: int
    call: str
    scope: int


class Flowed(BaseEvent):
    """A node's reply went down these flow edges. With none, its branch is over."""

    type: Literal["flow"] = "flow"
    source: str = Field(validation_alias="from", serialization_alias="from")
    to: list[str]
    exits: list[str] = []  # the edges taken that start no turn: to END, or back to a delegate's caller
    fans: list[Fan] = []  # each opens a scope
    departure: int


class ExamplesMatched(BaseEvent):
    """The message was compared with the examples of the turn's agent and of its edges."""

    type: Literal["examples_matched"] = "examples_matched"
    turn: int
    outcome: Literal["handoff", "stay", "model"] = "model"
    likeness: Likeness | None = None  # None: it could not be compared
    route: str = ""  # the likeliest: a handoff's target, or the turn's own node
    example: str = ""  # the digest of that route's nearest example, whose text stands only in the team
    call: Call | None = None  # the handoff, as a model would have made it
    withheld: list[str] = []  # the targets of the handoffs that the turn's first model call is not offered
    problem: str = ""  # why it could not be compared, or why that route was not taken


class ModelQueued(BaseEvent):
    """The connection has no free slot; the turn's next `model_called` ends the wait."""

    type: Literal["model_queued"] = "model_queued"
    turn: int
    model: str


class ModelCalled(BaseEvent):
    type: Literal["model_called"] = "model_called"
    turn: int
    model: str
    mode: Mode
    format: str = "chat_completions"  # the wire format of the request
    request: Pieces
    may_think_aloud: IfAny[bool] = False  # what streams as text may turn out to be reasoning


class Spent(BaseEvent):
    """The end of the turn's latest model call."""

    turn: int
    text: str = ""
    reasoning: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    budget_tokens: int = 0  # what budgets count: the two above, estimated where missing
    cached_tokens: int = 0  # of the input, those read from the provider's cache
    cache_write_tokens: int = 0  # and those written to it
    reasoning_tokens: int = 0  # of the output
    cost: float | None = None
    first_token_seconds: float | None = None


class ModelReplied(Spent):
    type: Literal["model_replied"] = "model_replied"
    calls: list[Call] = []
    cut_off: bool = False
    finish_reason: str = ""  # in the provider's word
    signed: IfAny[Signed | None] = None


class ModelFailed(Spent):
    """A call that gave no reply; `text` is what had streamed by then."""

    type: Literal["model_failed"] = "model_failed"
    kind: Literal["retry", "adapt", "overflow", "fatal", "stopped"]
    error: str = ""
    retry_seconds: float = 0
    reason: Reason | None = None  # set when the turn gives up
    model: str = ""
    window: int | None = None
    room: int | None = None  # after an overflow: the estimated tokens to stay within from now on
    fallback: str = ""  # the other model that takes the call
    request_refused: bool = False  # the provider works, and would not take what the team sent


class Notice(BaseEvent):
    """Something was fixed, refused or left out. `reminder`, if any, is said to the model, which tries again."""

    type: Literal["notice"] = "notice"
    turn: int
    kind: NoticeKind
    message: str
    reminder: str = ""


class ToolStarted(BaseEvent):
    type: Literal["tool_started"] = "tool_started"
    turn: int
    call: str
    tool: str
    arguments: Json
    repeatable: bool = False


class ToolFinished(BaseEvent):
    type: Literal["tool_finished"] = "tool_finished"
    turn: int
    call: str
    tool: str
    result: str
    error: bool = False
    save_as: str = ""


class Remembered(BaseEvent):
    type: Literal["remembered"] = "remembered"
    turn: int
    scope: MemoryScope
    key: str
    value: str


class Asked(BaseEvent):
    """`question` and `human` take a text; `approval` and `rerun` (a tool was cut off by a crash) take yes or no."""

    type: Literal["asked"] = "asked"
    id: str
    turn: int
    node: str
    kind: Literal["question", "human", "approval", "rerun"]
    prompt: str
    choices: list[str] = []
    call: str = ""
    tool: str = ""
    arguments: Json | None = None
    parameters: Json | None = None  # the schema that changed arguments must meet
    given: Json = {}  # the arguments that the run supplies, which nobody can change
    approvers: list[str] = []  # the usernames that the tool or the step names
    timeout: float | None = None  # the seconds in which an approval must be given

    @property
    def has_arguments(self) -> bool:
        """Whether the call has any, or could be given some."""
        return bool(self.arguments or (self.parameters or {}).get("properties"))

    @property
    def deadline(self) -> datetime | None:
        return self.at + timedelta(seconds=self.timeout) if self.timeout else None


class Answered(BaseEvent):
    type: Literal["answered"] = "answered"
    id: str
    text: str = ""
    approve: bool | None = None
    arguments: Json | None = None
    reason: str = ""
    expired: bool = False  # the studio refused it, at its deadline
    by: str = ""  # the username of whoever answered; empty for a guest, a team token or an eval's case


Event = (
    RunStarted
    | RunResumed
    | WorkerSlept
    | RunWaiting
    | RunEnded
    | Forked
    | ScopeStarted
    | ItemStarted
    | GuardStarted
    | GuardJudged
    | ScopeEnded
    | Halted
    | TurnStarted
    | TurnEnded
    | Handoff
    | Delegated
    | Flowed
    | ExamplesMatched
    | ModelQueued
    | ModelCalled
    | ModelReplied
    | ModelFailed
    | Notice
    | ToolStarted
    | ToolFinished
    | Remembered
    | Asked
    | Answered
)
_ADAPTER: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


def dump(event: Event) -> str:
    """The event as it is stored and sent: one line of JSON."""
    return event.model_dump_json()


def load(line: str | bytes) -> Event:
    return _ADAPTER.validate_json(line)


def stamp(event: Event, seq: int, at: datetime) -> Event:
    """Give an event its place in the log, and make sure that any database can hold it."""
    event.seq, event.at = seq, at
    try:
        if "\\u0000" not in dump(event):
            return event
    except PydanticSerializationError:
        pass
    return _ADAPTER.validate_python(storable_value(event.model_dump()))
