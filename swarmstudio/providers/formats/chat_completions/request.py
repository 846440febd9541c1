"""Requests in the chat completions format. `role` comes first in each message, because the archive cuts there."""

from collections.abc import Collection

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import AssistantMessage, Message, Offer, ToolCall, ToolMessage, UserMessage
from swarmstudio.providers import adaptations
from swarmstudio.providers.formats.readable import SentCall, SentMessage, SentRequest, SentTool, text_of, without
from swarmstudio.providers.server import Chat, WireBody, parameters_of

FORMAT = "chat_completions"

_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_OPTIONAL = {"stream_options": "stream[_ ]options"}
_OPTIONAL_IN_HISTORY = {
    name: rf"(?s)^(?=.*{name}).*({adaptations.UNSUPPORTED})"
    for name in ("reasoning_content", "reasoning_details", "extra_content")
}


def write(chat: Chat) -> WireBody:
    body: Json = {"model": chat.model, "stream": True}
    if "stream_options" not in chat.refused:
        body["stream_options"] = {"include_usage": True}
    body |= chat.settings.model_dump(exclude_none=True, exclude={"num_ctx", "max_tokens"})
    if chat.settings.max_tokens:
        body["max_completion_tokens" if adaptations.MAX_TOKENS in chat.refused else "max_tokens"] = (
            chat.settings.max_tokens
        )
    if chat.must_call:
        body["tool_choice"] = "required"
    leading = [{"role": "system", "content": chat.system}] if chat.system else []
    body["messages"] = [*leading, *(_message(message, chat.refused) for message in chat.messages)]
    if chat.tools:
        body["tools"] = [function(tool, tool.name in chat.strict_tools) for tool in chat.tools]
    if chat.schema is not None:
        held = {"name": "reply", "schema": chat.schema} | ({"strict": True} if chat.strict_schema else {})
        body["response_format"] = {"type": "json_schema", "json_schema": held}
    has_calls = any("tool_calls" in message for message in body["messages"])
    return WireBody(FORMAT, body, _OPTIONAL | _OPTIONAL_IN_HISTORY if has_calls else _OPTIONAL)


def function(tool: Offer, strict: bool = False) -> Json:
    described: Json = {"name": tool.name, "description": tool.description, "parameters": parameters_of(tool)}
    return {"type": "function", "function": described | {"strict": True} if strict else described}


def _message(message: Message, refused: Collection[str]) -> Json:
    match message:
        case UserMessage(images=()):
            return {"role": "user", "content": message.text}
        case UserMessage():
            images = ({"type": "image_url", "image_url": {"url": image.url}} for image in message.images)
            return {"role": "user", "content": [{"type": "text", "text": message.text}, *images]}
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
    """Reasoning goes back only in the field that it came in."""
    thoughts: Json = {}
    for part in message.signed.parts if message.signed else ():
        if part.get("type") == "reasoning_content":
            thoughts["reasoning_content"] = message.reasoning
        elif part.get("type") == "reasoning_details":
            thoughts["reasoning_details"] = part["details"]
    return thoughts


def read(body: Json) -> SentRequest:
    """Ollama's requests have the same shape, with `thinking` for the reasoning."""
    tools = [tool["function"] for tool in body.get("tools", ())]
    return SentRequest(
        [_read_message(message) for message in body.get("messages", ())],
        [SentTool(tool["name"], tool["description"], tool["parameters"]) for tool in tools],
        without(body, "messages", "tools"),
    )


def _read_message(message: Json) -> SentMessage:
    calls, details = message.get("tool_calls", ()), message.get("reasoning_details", ())
    detailed = "".join(detail.get("text") or detail.get("summary") or "" for detail in details)
    return SentMessage(
        message["role"],
        text_of(message.get("content")) + "\n[image]" * len(message.get("images", ())),
        message.get("reasoning_content") or message.get("thinking") or detailed,
        any(detail.get("signature") or detail.get("data") for detail in details)
        or any("extra_content" in call for call in calls),
        [SentCall(call["function"]["name"], call["function"]["arguments"]) for call in calls],
    )
