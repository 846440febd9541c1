"""A stored request read back into one shape, whatever its wire format, for "What it saw"."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from swarmstudio.engine.events import Json


@dataclass
class SentCall:
    name: str
    arguments: Any


@dataclass
class SentMessage:
    role: str  # system, user, assistant or tool
    text: str = ""
    reasoning: str = ""
    signed: bool = False  # reasoning went back under the provider's signature
    calls: list[SentCall] = field(default_factory=list)


@dataclass
class SentTool:
    name: str
    description: str
    parameters: Any


@dataclass
class SentRequest:
    messages: list[SentMessage] = field(default_factory=list)
    tools: list[SentTool] = field(default_factory=list)
    rest: Json = field(default_factory=dict)


def readable(wire_format: str, body: Json) -> SentRequest:
    """A format with no reader is shown as it is."""
    try:
        reader = import_module(f"swarmstudio.providers.formats.{wire_format}.request")
    except ModuleNotFoundError:
        return SentRequest(rest=body)
    sent: SentRequest = reader.read(body)
    return sent


def text_of(content: str | list[Json] | None) -> str:
    """Content that is a string or a list of parts. A part that is not text is named."""
    if isinstance(content, list):
        return "\n".join(part["text"] if "text" in part else f"[{part['type']}]" for part in content)
    return content or ""


def without(body: Json, *names: str) -> Json:
    return {name: value for name, value in body.items() if name not in names}
