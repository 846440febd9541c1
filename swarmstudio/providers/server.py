"""What a provider supplies: its wire format and nothing else. Modes, repairs and learning are shared."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Message, Offer, Stream, ToolCall, Usage
from swarmstudio.engine.spec import Schema, Settings


@dataclass(frozen=True)
class Facts:
    """What a server's metadata says of a model. One that says nothing gets native tools."""

    tools: bool = True
    window: int | None = None
    largest_window: int | None = None  # where a request may choose its own


@dataclass(frozen=True)
class Chat:
    """A prompt once the mode is applied: only the wire format is left to choose."""

    model: str
    system: str
    messages: Sequence[Message]
    settings: Settings
    tools: Sequence[Offer] = ()
    must_call: bool = False
    schema: Schema | None = None  # the whole reply is held to it


@dataclass
class ReplyEnd:
    """The part of a reply that does not stream."""

    calls: list[ToolCall] = field(default_factory=list)
    cut_off: bool = False
    usage: Usage = field(default_factory=Usage)


class ServerFault(Exception):
    """A server refused, or could not be reached or understood. `faults.judge` says what follows from it."""

    def __init__(self, words: str, status: int | None = None, *, code: str = "", retry_after: float | None = None):
        super().__init__(words)
        self.words = words
        self.status = status
        self.code = code
        self.retry_after = retry_after


class Unreachable(ServerFault):
    """No connection was made, or it was lost before any answer."""


class Broken(ServerFault):
    """A reply began and did not end well."""


class Server(Protocol):
    """Every method that uses the network raises `Fault`."""

    async def models(self) -> list[str]: ...

    async def facts(self, model: str) -> Facts: ...

    def window(self, facts: Facts, settings: Settings) -> int | None: ...

    def body(self, chat: Chat, facts: Facts, refused: set[str]) -> Json:
        """The request, less what the server has refused before; see `adaptations`."""

    async def send(self, body: Json, stream: Stream) -> ReplyEnd: ...


def describe(tool: Offer) -> Json:
    """A tool in the form that OpenAI set and the others follow. Several refuse one with no `properties`."""
    parameters = {"type": "object", "properties": {}, **tool.parameters}
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}
