"""The seam. A provider supplies its wire format and nothing else: modes, repairs and learning read a `Chat`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import AssistantMessage, Image, Message, Offer, Stream, ToolCall, Usage, UserMessage
from swarmstudio.engine.spec import Schema, Settings


@dataclass(frozen=True)
class Facts:
    """What a server's metadata says of a model. One that says nothing gets native tools."""

    tools: bool = True
    window: int | None = None
    largest_window: int | None = None  # where a request may choose its own
    longest_reply: int | None = None
    lacks: frozenset[str] = frozenset()  # by the names that `adaptations` and the format use
    provisional: bool = False  # more will be known once the model is loaded


@dataclass(frozen=True)
class Chat:
    """A request in no provider's format, once the mode and all that is known of the server are applied."""

    model: str
    system: str
    messages: Sequence[Message]
    settings: Settings
    tools: Sequence[Offer] = ()
    must_call: bool = False
    schema: Schema | None = None  # the whole reply is held to it
    strict_tools: frozenset[str] = frozenset()  # those whose parameters the server can enforce
    strict_schema: bool = False
    refused: frozenset[str] = frozenset()  # what the server is known not to take


@dataclass(frozen=True)
class WireBody:
    """A `Chat` in one wire format."""

    format: str  # its folder in `formats`
    json: Json
    # What it holds that a server may refuse and a call can do without, with a pattern for a refusal that names it.
    # Once refused, the name is in `Chat.refused`.
    optional: Mapping[str, str] = field(default_factory=dict)
    left_out: Sequence[str] = ()  # settings that the format has no place for


@dataclass
class ReplyEnd:
    """The part of a reply that does not stream."""

    calls: list[ToolCall] = field(default_factory=list)
    cut_off: bool = False
    usage: Usage = field(default_factory=Usage)
    finish_reason: str = ""
    signed: list[Json] | None = None  # what must go back with the reply; see `in_order`


class ServerFault(Exception):
    """A server refused, or could not be reached or understood. `faults.judge` says what follows from it."""

    def __init__(self, words: str, status: int | None = None, *, code: str = "", retry_after: float | None = None):
        super().__init__(words)
        self.words = words
        self.status = status
        self.code = code
        self.retry_after = retry_after
        self.generation = ""  # what the model wrote, where the server refused that and not the request


class Unreachable(ServerFault):
    """No connection was made, or it was lost before any answer."""


class Broken(ServerFault):
    """A reply began and did not end well."""


Heard = Callable[[], None]


class Server(Protocol):
    """Every method that uses the network raises `ServerFault`."""

    async def models(self) -> list[str]: ...

    async def facts(self, model: str) -> Facts: ...

    def window(self, facts: Facts, settings: Settings) -> int | None: ...

    def body(self, chat: Chat, facts: Facts) -> WireBody: ...

    async def send(self, body: WireBody, stream: Stream, heard: Heard) -> ReplyEnd:
        """Calls `heard` whenever bytes come, so that a slow reply is not taken for a silent one."""


def parameters_of(tool: Offer) -> Schema:
    """Several servers refuse a tool with no `properties`."""
    return {"type": "object", "properties": {}, **tool.parameters}


def images_in(messages: Sequence[Message]) -> list[Image]:
    return [image for message in messages if isinstance(message, UserMessage) for image in message.images]


def in_order(message: AssistantMessage) -> Iterator[tuple[Json, str | ToolCall | None]]:
    """A reply's parts as they came, since a signature may cover their order.

    Among the signed parts, `{"text": LENGTH}` and `{"call": 1}` hold the places of the text and the calls. Each is
    given with what stands there. Any other part is the provider's own, and is given with None.
    """
    parts = message.signed.parts if message.signed else []
    text, calls = message.text, list(message.calls)
    texts_left = sum("type" not in part and "text" in part for part in parts)
    for part in parts:
        if "type" in part:
            yield part, None
        elif "text" in part:
            texts_left -= 1
            end = part["text"] if texts_left else len(text)
            if text[:end].strip():
                yield part, text[:end]
            text = text[end:]
        elif calls:
            yield part, calls.pop(0)
    if text.strip():
        yield {}, text
    for call in calls:
        yield {}, call
