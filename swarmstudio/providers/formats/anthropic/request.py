"""Requests in the format of Anthropic's Messages API."""

import json
from collections.abc import Iterator, Sequence

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import AssistantMessage, Message, ToolCall, ToolMessage, UserMessage
from swarmstudio.providers.formats.readable import SentCall, SentMessage, SentRequest, SentTool, text_of, without
from swarmstudio.providers.server import Chat, Facts, WireBody, in_order, parameters_of

FORMAT = "anthropic"
ADAPTIVE = "adaptive thinking"

# It demands a limit. This one holds any reply that a team can store, and leaves room in the context.
_USUAL_LIMIT = 32_000
_SAFE_LIMIT = 8192  # where the model's own is unknown
_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16_384, "xhigh": 24_576, "max": 24_576}
_CACHED = {"cache_control": {"type": "ephemeral"}}
_NO_PLACE = {"min_p", "repeat_penalty", "seed", "frequency_penalty", "presence_penalty"}
_SAMPLING = {"temperature", "top_p", "top_k"}


def write(chat: Chat, facts: Facts) -> WireBody:
    settings = chat.settings
    limit = settings.max_tokens or min(facts.longest_reply or _SAFE_LIMIT, _USUAL_LIMIT)
    body: Json = {"model": chat.model, "stream": True, "max_tokens": min(limit, facts.longest_reply or limit)}
    body |= _thinking(chat, body["max_tokens"])
    kind = body.get("thinking", {}).get("type")
    thinks = kind in ("adaptive", "enabled")
    given = settings.model_dump(exclude_none=True)
    left_out = _NO_PLACE | (_SAMPLING if thinks else set()) | (set() if kind else {"reasoning_effort"})
    body |= {name: value for name, value in given.items() if name in _SAMPLING - left_out}
    if settings.stop:
        body["stop_sequences"] = settings.stop
    if chat.must_call and not thinks:
        body["tool_choice"] = {"type": "any"}
    if chat.schema is not None:
        body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": chat.schema}
    cached = {} if "cache_control" in chat.refused else _CACHED
    # Writing to the cache costs more than plain input, so the messages are cached only where they may be sent again.
    if len(chat.messages) > 1 or any(tool.kind != "handoff" for tool in chat.tools):
        body |= cached
    if chat.system:
        body["system"] = [{"type": "text", "text": chat.system, **cached}]
    body["messages"] = _messages(chat.messages)
    if chat.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": parameters_of(tool)}
            for tool in chat.tools
        ]
    optional = {"cache_control": "cache_control"} | ({ADAPTIVE: "adaptive"} if kind == "adaptive" else {})
    return WireBody(FORMAT, body, optional, [name for name in given if name in left_out])


def _thinking(chat: Chat, limit: int) -> Json:
    effort = chat.settings.reasoning_effort
    if not effort:
        return {}
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    if ADAPTIVE not in chat.refused:
        level = "low" if effort == "minimal" else effort
        return {"thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": level}}
    # With a budget, thinking cannot begin in the middle of a round of calls.
    first = next((m for m in chat.messages if isinstance(m, AssistantMessage) and m.calls), None)
    budget = min(_BUDGETS.get(effort, 0), limit * 3 // 4)
    if budget < _BUDGETS["minimal"] or (first and not first.signed):
        return {}
    return {"thinking": {"type": "enabled", "budget_tokens": budget}}


def _messages(messages: Sequence[Message]) -> list[Json]:
    """The results of one reply's calls go in one message."""
    made: list[Json] = []
    for message in messages:
        role = "assistant" if isinstance(message, AssistantMessage) else "user"
        if not made or made[-1]["role"] != role:
            made.append({"role": role, "content": []})
        made[-1]["content"] += list(_blocks(message)) or [{"type": "text", "text": "(empty)"}]
    return made


def _blocks(message: Message) -> Iterator[Json]:
    """It refuses a text that is blank."""
    match message:
        case UserMessage() if message.text.strip():
            yield {"type": "text", "text": message.text}
            for image in message.images:
                yield {
                    "type": "image",
                    "source": {"type": "base64", "media_type": image.media_type, "data": image.base64},
                }
        case ToolMessage():
            content = [{"type": "text", "text": message.text if message.text.strip() else "(empty)"}]
            yield {"type": "tool_result", "tool_use_id": message.call_id, "content": content}
        case AssistantMessage():
            for part, held in in_order(message):
                if isinstance(held, ToolCall):
                    yield {"type": "tool_use", "id": held.id, "name": held.name, "input": json.loads(held.arguments)}
                else:
                    yield part if held is None else {"type": "text", "text": held}


def read(body: Json) -> SentRequest:
    messages = [SentMessage("system", text_of(body["system"]))] if "system" in body else []
    for message in body["messages"]:
        sent = SentMessage(message["role"])
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_result":
                messages.append(SentMessage("tool", text_of(block["content"])))
            elif block["type"] == "tool_use":
                sent.calls.append(SentCall(block["name"], block["input"]))
            elif block["type"] in ("thinking", "redacted_thinking"):
                sent.reasoning, sent.signed = sent.reasoning + block.get("thinking", ""), True
            else:
                sent.text += text_of([block])
        if sent != SentMessage(message["role"]):
            messages.append(sent)
    tools = [SentTool(tool["name"], tool["description"], tool["input_schema"]) for tool in body.get("tools", ())]
    return SentRequest(messages, tools, without(body, "system", "messages", "tools"))
