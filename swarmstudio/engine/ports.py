"""What the engine needs from outside: models, tools, hooks, and somewhere to put its events."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Literal, NoReturn, Protocol

from swarmstudio.engine.events import Answered, Event, FileRef, Json, Likeness, Mode, Reason, Signed
from swarmstudio.engine.spec import Schema, Settings, Tool


@dataclass(frozen=True)
class ToolCall:
    """A call as a model makes it. In a reply `arguments` may be empty or broken; in a history it is valid JSON."""

    id: str
    name: str
    arguments: str
    extra: Json | None = None  # must go back to the provider with the call, such as a thought signature


@dataclass(frozen=True)
class Image:
    id: str
    name: str
    media_type: str
    base64: str = field(repr=False)

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True)
class UserMessage:
    text: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class AssistantMessage:
    text: str
    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    signed: Signed | None = None


@dataclass(frozen=True)
class ToolMessage:
    call_id: str
    name: str
    text: str


Message = UserMessage | AssistantMessage | ToolMessage


@dataclass(frozen=True)
class Offer:
    """One thing that the model may call."""

    name: str  # unique, ASCII, at most 64 characters
    description: str
    parameters: Schema
    kind: Literal["tool", "handoff", "delegate"]
    target: str  # the node's path, or the tool's name in the team file
    function: str = ""


@dataclass(frozen=True)
class Prompt:
    """One call, in no provider's format.

    `messages` begins with the user, ends with the user or a tool, answers every call, and never has two user messages
    in a row. One comes straight after a tool result only with the images that tools returned.
    """

    system: str
    messages: Sequence[Message]
    offers: Sequence[Offer] = ()
    settings: Settings = field(default_factory=Settings)
    must_call: bool = False  # the agent only routes, and has no stop phrase to say
    output_schema: Schema | None = None  # the system message already describes it
    node: str = ""
    node_history: Sequence[str] = ()
    missed_call: bool = False  # the last reply was empty, or a router's had no handoff


@dataclass(frozen=True)
class Request:
    body: Json  # what goes over the wire, less any secret; stored as "what it saw"
    mode: Mode
    prompt: Prompt
    format: str = "chat_completions"
    may_think_aloud: bool = False  # what streams as text may turn out to be reasoning


@dataclass(frozen=True)
class Usage:
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0  # of the input, those read from the provider's cache
    cache_write_tokens: int = 0  # and those written to it
    reasoning_tokens: int = 0  # of the output
    reported_cost: float | None = None  # in US dollars, where the provider says


@dataclass(frozen=True)
class Reply:
    """The same in every mode. The engine judges the calls, and runs none whose arguments do not parse."""

    text: str = ""
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    cut_off: bool = False
    usage: Usage = Usage()
    repairs: tuple[str, ...] = ()  # a sentence for each thing that was fixed; each becomes an event
    finish_reason: str = ""
    signed: Signed | None = None
    request_changes: tuple[str, ...] = ()  # a sentence for each thing that the model was not sent


class ModelError(Exception):
    """One attempt failed. The engine does all retrying, so that each attempt is an event.

    retry: a passing fault. adapt: the model has learnt what the server refuses, and the next `prepare` will differ.
    overflow: the prompt is too long. fatal: trying again is no use. The message says what happened and what to do.
    """

    def __init__(
        self,
        message: str,
        kind: Literal["retry", "adapt", "overflow", "fatal"] = "fatal",
        *,
        retry_after: float | None = None,
        reason: Reason = "model_error",
        request_refused: bool = False,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.reason = reason
        self.request_refused = request_refused  # the model is there, so no fallback takes the call


Channel = Literal["text", "reasoning"]
Stream = Callable[[Channel, str], None]


class Model(Protocol):
    async def window(self, settings: Settings) -> int | None:
        """The tokens that prompt and reply must fit in, if that is known."""

    async def prepare(self, prompt: Prompt) -> Request: ...

    async def send(self, request: Request, stream: Stream) -> Reply:
        """Make one attempt, passing on each piece of visible text and of reasoning as it comes."""

    def cost(self, usage: Usage) -> float | None:
        """In US dollars; None where the price is unknown."""


@dataclass(frozen=True)
class Function:
    name: str
    description: str
    parameters: Schema
    repeatable: bool = False  # by its nature, whatever the team file says


class ToolError(Exception):
    """A tool failed, timed out or gave too much. The message goes back to the model."""


class Toolbox(Protocol):
    """`tool` is the team file's definition of `name`, or None for a built-in or a plugin's tool.

    `ask_user` and `remember` act on the run itself, so the engine has them and the toolbox does not.
    """

    async def functions(self, name: str, tool: Tool | None) -> Sequence[Function]:
        """What the tool offers: one function, or for an MCP server several. Raises ToolError."""

    async def call(self, name: str, tool: Tool | None, function: str, arguments: Json) -> str:
        """Run it, with arguments that were checked against its schema. Raises ToolError."""


class FileError(ToolError):
    """A file could not be read or saved. The message names the cause."""


class Files(Protocol):
    """The files of one run. All but `listed` raise FileError."""

    async def listed(self) -> Sequence[FileRef]:
        """Those of the thread's messages, then those that the run has made."""

    async def data(self, file: FileRef) -> bytes: ...

    async def text(self, file: FileRef) -> str: ...

    async def image(self, file: FileRef) -> Image: ...

    async def save(self, name: str, data: bytes, returned: bool = False) -> FileRef:
        """`returned` marks a tool's result, as against a file that the team made on purpose."""


class NoFiles:
    async def listed(self) -> Sequence[FileRef]:
        return ()

    async def _refuse(self, *arguments: object, **named: object) -> NoReturn:
        raise FileError("Only a run in the studio has files.")

    data = text = image = save = _refuse


Routes = Mapping[str, Sequence[str]]  # the examples for each node that a message may go to


@dataclass(frozen=True)
class Match:
    likeness: Likeness
    ranking: tuple[str, ...]  # the routes that have examples, likeliest first
    nearest: str  # among the examples of the first


class CannotMatch(Exception):
    """The message says why. The model decides instead."""


async def no_encoder(routes: Routes, message: str) -> Match:
    raise CannotMatch("There is no encoder. An admin can fetch one on the Models page.")


class Hooks:
    """What a plugin may override. A refusal is its reason, which the model is told."""

    def on_event(self, run_id: str, event: Event) -> None:
        """Called for each event once it is stored."""

    def refuse_tool(self, node: str, tool: str, arguments: Json) -> str | None:
        return None

    def refuse_handoff(self, source: str, target: str, message: str) -> str | None:
        """Asked for delegations too."""
        return None


@dataclass(frozen=True)
class Stop:
    reason: Reason = "cancelled"
    message: str = "The run was stopped."


Order = Stop | Answered


class NoTools:
    async def functions(self, name: str, tool: Tool | None) -> Sequence[Function]:
        raise ToolError(f"There is no tool called {name}.")

    async def call(self, name: str, tool: Tool | None, function: str, arguments: Json) -> str:
        raise ToolError(f"There is no tool called {name}.")


async def _store_nothing(events: Sequence[Event]) -> None:
    return None


@dataclass(frozen=True, kw_only=True)
class World:
    """All but `model` have a default that does nothing, as a run in memory needs."""

    run_id: str = ""
    # By its name in the team file. Raises ModelError.
    model: Callable[[str], Awaitable[Model]]
    # Holds a slot on the model's connection, and calls its second argument first if it has to wait for one.
    # Raises ModelError to refuse the call.
    admit: Callable[[str, Callable[[], None]], AbstractAsyncContextManager[object]] = lambda *_: nullcontext()
    # Sets a call's estimated cost aside under a cap that lies outside the run, and gives whether there is one.
    # Waits and refuses as `admit` does.
    reserve: Callable[[str, Callable[[], float], Callable[[], None]], AbstractAsyncContextManager[bool]] = lambda *_: (
        nullcontext(False)
    )
    # All the seconds for which this process has not been running, as when its machine slept.
    slept: Callable[[], float] = lambda: 0
    # Compares a message with examples. Raises CannotMatch.
    match: Callable[[Routes, str], Awaitable[Match]] = no_encoder
    toolbox: Toolbox = field(default_factory=NoTools)
    files: Files = field(default_factory=NoFiles)
    hooks: Hooks = field(default_factory=Hooks)
    # Stores the events, whole and in order, or raises. Never called twice at once. The run's State has been folded
    # up to the last of them at the moment of the call, and may move on while it is awaited.
    append: Callable[[Sequence[Event]], Awaitable[None]] = _store_nothing
    # A piece of streamed text, with its turn and the seq of its model_called event.
    stream: Callable[[int, int, Channel, str], None] = lambda *_: None
    # An order may come twice; one that no longer applies is dropped.
    orders: asyncio.Queue[Order] = field(default_factory=asyncio.Queue)
