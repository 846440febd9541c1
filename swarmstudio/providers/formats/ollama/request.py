"""Requests in Ollama's own format."""

import json

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import AssistantMessage, Message, ModelError, ToolMessage, UserMessage
from swarmstudio.providers.formats.chat_completions import request as chat_completions
from swarmstudio.providers.formats.readable import SentRequest
from swarmstudio.providers.server import Chat, WireBody

FORMAT = "ollama"


def write(chat: Chat, num_ctx: int | None) -> WireBody:
    """With no `num_ctx`, the server's own setting holds."""
    settings = chat.settings
    options = settings.model_dump(exclude_none=True, exclude={"max_tokens", "reasoning_effort", "num_ctx"})
    if num_ctx:
        _refuse_what_cannot_fit(chat, num_ctx)
        options["num_ctx"] = num_ctx
    if settings.max_tokens:
        options["num_predict"] = settings.max_tokens
    body: Json = {"model": chat.model, "stream": True, "truncate": False, "shift": False, "options": options}
    if settings.reasoning_effort:
        body["think"] = False if settings.reasoning_effort == "none" else settings.reasoning_effort
    leading = [{"role": "system", "content": chat.system}] if chat.system else []
    body["messages"] = [*leading, *map(_message, chat.messages)]
    if chat.tools:
        body["tools"] = [chat_completions.function(tool) for tool in chat.tools]
    if chat.schema is not None:
        body["format"] = chat.schema
    return WireBody(FORMAT, body)


def read(body: Json) -> SentRequest:
    return chat_completions.read(body)


def _refuse_what_cannot_fit(chat: Chat, window: int) -> None:
    """A server that does not know `truncate` would cut it unseen. Every word takes a token at the least."""
    words = sum(len(text.split()) for text in (chat.system, *(message.text for message in chat.messages)))
    if words > window:
        raise ModelError(f"They have {words:,} words, and it holds {window:,} tokens.", "overflow")


def _message(message: Message) -> Json:
    match message:
        case UserMessage(images=()):
            return {"role": "user", "content": message.text}
        case UserMessage():
            return {"role": "user", "content": message.text, "images": [image.base64 for image in message.images]}
        case ToolMessage():
            return {"role": "tool", "content": message.text, "tool_name": message.name, "tool_call_id": message.call_id}
        case AssistantMessage(calls=()):
            return {"role": "assistant", "content": message.text}
        case AssistantMessage():
            calls = [
                {"id": call.id, "function": {"name": call.name, "arguments": json.loads(call.arguments)}}
                for call in message.calls
            ]
            thinking = {"thinking": message.reasoning} if message.reasoning else {}
            return {"role": "assistant", "content": message.text, **thinking, "tool_calls": calls}
