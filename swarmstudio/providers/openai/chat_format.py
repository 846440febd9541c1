"""Requests in the chat completions format. `role` comes first in each message, because the archive cuts there."""

from collections.abc import Collection, Sequence
from urllib.parse import urlsplit

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import AssistantMessage, Message, ToolCall, ToolMessage, UserMessage
from swarmstudio.providers import adaptations
from swarmstudio.providers.server import Chat, describe

_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def request(chat: Chat, url: str, refused: set[str]) -> Json:
    body: Json = {"model": chat.model, "stream": True}
    if "stream_options" not in refused:
        body["stream_options"] = {"include_usage": True}
    body |= chat.settings.model_dump(exclude_none=True, exclude={"num_ctx", "max_tokens"})
    if chat.settings.max_tokens:
        body[_length_field(url, refused)] = chat.settings.max_tokens
    if chat.tools and adaptations.REASONING_WITH_TOOLS in refused:
        body["reasoning_effort"] = "none"
    if chat.tools and chat.must_call and "tool_choice" not in refused:
        body["tool_choice"] = "required"
    body["messages"] = wire_messages(chat.system, chat.messages, refused)
    if chat.tools:
        body["tools"] = [describe(tool) for tool in chat.tools]
    if chat.schema is not None:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": chat.schema}}
    return body


def _length_field(url: str, refused: set[str]) -> str:
    newer = "max_tokens" in refused or urlsplit(url).hostname == "api.openai.com"
    return "max_completion_tokens" if newer else "max_tokens"


def wire_messages(system: str, messages: Sequence[Message], refused: Collection[str] = ()) -> list[Json]:
    leading = [{"role": "system", "content": system}] if system else []
    return [*leading, *(_message(message, refused) for message in messages)]


def _message(message: Message, refused: Collection[str]) -> Json:
    match message:
        case UserMessage():
            return {"role": "user", "content": message.text}
        case ToolMessage():
            return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
        case AssistantMessage(calls=()):
            return {"role": "assistant", "content": message.text, **_demanded(message, refused)}
        case AssistantMessage():
            calls = [_call(call, refused) for call in message.calls]
            if adaptations.UNSIGNED_CALLS in refused:
                calls[0].setdefault("extra_content", _NO_SIGNATURE)
            thoughts = {field: value for field, value in _thoughts(message).items() if field not in refused}
            thoughts |= _demanded(message, refused)
            return {"role": "assistant", "content": message.text or None, **thoughts, "tool_calls": calls}


def _call(call: ToolCall, refused: Collection[str]) -> Json:
    wire: Json = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
    if call.extra and "extra_content" in call.extra and "extra_content" not in refused:
        wire["extra_content"] = call.extra["extra_content"]
    return wire


def _demanded(message: AssistantMessage, refused: Collection[str]) -> Json:
    """Kimi takes an empty string for a missing field."""
    return {"reasoning_content": message.reasoning or " "} if adaptations.REPLIES_WITHOUT_REASONING in refused else {}


def _thoughts(message: AssistantMessage) -> Json:
    """Reasoning goes back only in the field that it came in, which the reply's first call has noted."""
    noted = message.calls[0].extra or {}
    thoughts: Json = {"reasoning_content": message.reasoning} if noted.get("reasoning_content") else {}
    if details := noted.get("reasoning_details"):
        thoughts["reasoning_details"] = details
    return thoughts
