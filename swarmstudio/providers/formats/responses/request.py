"""Requests in the format of OpenAI's Responses API. Nothing is stored there, so reasoning travels in each request."""

from collections.abc import Iterator

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import AssistantMessage, Message, ToolCall, ToolMessage, UserMessage
from swarmstudio.providers.formats.readable import SentCall, SentMessage, SentRequest, SentTool, text_of, without
from swarmstudio.providers.server import Chat, WireBody, in_order, parameters_of

FORMAT = "responses"
API = "the Responses API"

_FEWEST_TOKENS = 16  # it refuses a lower limit
_OPTIONAL = {
    "include": r"encrypted content is not supported|'include|include\[",
    "reasoning.summary": r"reasoning[. ]summar|unsupported parameter: 'reasoning'",
    API: r"not supported (with|in|by|for) (the )?(v1/)?responses|only supported in v1/chat|operation is unsupported"
    r"|responses api is (not|enabled only)|does not support.{0,30}responses|^model not supported"
    r"|responses operation does not work",
}


def write(chat: Chat) -> WireBody:
    settings = chat.settings
    body: Json = {"model": chat.model, "stream": True, "store": False}
    body |= settings.model_dump(exclude_none=True, include={"temperature", "top_p"})
    if settings.max_tokens:
        body["max_output_tokens"] = max(settings.max_tokens, _FEWEST_TOKENS)
    if "include" not in chat.refused:
        body["include"] = ["reasoning.encrypted_content"]
    reasoning = {"effort": settings.reasoning_effort} if settings.reasoning_effort else {}
    if "reasoning.summary" not in chat.refused and settings.reasoning_effort != "none":
        reasoning["summary"] = "auto"
    if reasoning:
        body["reasoning"] = reasoning
    if chat.must_call:
        body["tool_choice"] = "required"
    leading = [{"role": "system", "content": chat.system}] if chat.system else []
    body["input"] = [*leading, *(item for message in chat.messages for item in _items(message))]
    if chat.tools:
        # Left unsaid, `strict` is on here, and optional arguments become required.
        body["tools"] = [
            {"type": "function", "name": tool.name, "description": tool.description}
            | {"parameters": parameters_of(tool), "strict": tool.name in chat.strict_tools}
            for tool in chat.tools
        ]
    if chat.schema is not None:
        held = {"type": "json_schema", "name": "reply", "schema": chat.schema, "strict": chat.strict_schema}
        body["text"] = {"format": held}
    return WireBody(FORMAT, body, _OPTIONAL)


def _items(message: Message) -> Iterator[Json]:
    match message:
        case UserMessage(images=()):
            yield {"role": "user", "content": message.text}
        case UserMessage():
            images = ({"type": "input_image", "image_url": image.url, "detail": "auto"} for image in message.images)
            yield {"role": "user", "content": [{"type": "input_text", "text": message.text}, *images]}
        case ToolMessage():
            yield {"type": "function_call_output", "call_id": message.call_id, "output": message.text}
        case AssistantMessage():
            for part, held in in_order(message):
                if isinstance(held, ToolCall):
                    yield {"type": "function_call", "call_id": held.id, "name": held.name, "arguments": held.arguments}
                elif held is not None:
                    yield {"role": "assistant", "content": held} | without(part, "text")
                elif part["type"] == "reasoning":
                    yield part


def read(body: Json) -> SentRequest:
    messages: list[SentMessage] = []
    for item in body["input"]:
        kind = item.get("role") or item["type"]
        if kind not in ("assistant", "reasoning", "function_call"):
            role = "tool" if kind == "function_call_output" else kind
            messages.append(SentMessage(role, text_of(item.get("content") or item.get("output"))))
            continue
        if not messages or messages[-1].role != "assistant":
            messages.append(SentMessage("assistant"))
        reply = messages[-1]
        if kind == "assistant":
            reply.text += text_of(item["content"])
        elif kind == "reasoning":
            reply.reasoning += text_of(item.get("content") or item["summary"])
            reply.signed |= "encrypted_content" in item
        else:
            reply.calls.append(SentCall(item["name"], item["arguments"]))
    tools = [SentTool(tool["name"], tool["description"], tool["parameters"]) for tool in body.get("tools", ())]
    return SentRequest(messages, tools, without(body, "input", "tools"))
