"""Messages, in any of the shapes that instrumentation records them in: the conventions', or a provider's own."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from runs.traces.reader.spans import json_in, list_in, mapping_in, name_in
from swarmstudio.engine.events import Json
from swarmstudio.text import as_text

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system", "function": "tool"}
_CALLS = ("tool_call", "tool_use", "function_call")
_RESULTS = ("tool_call_response", "tool_result", "function_call_output")
_TEXTS = ("text", "input_text", "output_text", "summary_text")
_ATTACHMENTS = ("blob", "uri", "file", "image", "image_url", "input_image", "input_file", "audio", "document")
# OpenInference names each level of a flattened message twice: `messages.0.message.role`.
_WRAPPERS = ("message", "tool_call", "message_content", "tool")


@dataclass
class SeenCall:
    id: str
    name: str
    arguments: Json


@dataclass
class SeenMessage:
    role: str
    text: str = ""
    reasoning: str = ""
    calls: list[SeenCall] = field(default_factory=list)
    finish_reason: str = ""

    def as_sent(self) -> Json:
        """In the shape of chat completions, which "What it saw" can show."""
        sent: Json = {"role": self.role, "content": self.text}
        if self.calls:
            sent["tool_calls"] = [
                {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}} for call in self.calls
            ]
        return sent


def messages_in(value: Any, role: str) -> list[SeenMessage]:
    """`role` is for those that name none."""
    return [message for item in list_in(value) for message in _messages(item, role)]


def text_in(value: Any) -> str:
    """Of content, such as a tool's result. A structure that is not made of a message's parts is given as JSON."""
    found = json_in(value)
    if isinstance(found, dict) and found.get("type") == "tool" and isinstance(found.get("data"), dict):
        found = value = found["data"].get("content")  # LangChain's
    if not _are_parts(found):
        return as_text(value)
    return "\n".join(filter(None, (message.text for message in _of_parts(found, "tool"))))


def arguments_in(value: Any) -> Json:
    found = json_in(value)
    return found if isinstance(found, dict) else {} if found in (None, "") else {"input": found}


def unflattened(attributes: Json, prefix: str) -> list[Json]:
    """The list that was recorded as `prefix.0.role`, `prefix.0.content` and so on."""
    root: Json = {}
    for name, value in attributes.items():
        if name.startswith(prefix):
            *path, last = [step for step in name[len(prefix) :].split(".") if step not in _WRAPPERS] or [""]
            holder = root
            for step in path:
                if not isinstance(holder.get(step), dict):
                    holder[step] = {}
                holder = holder[step]
            holder[last] = value
    items = _with_lists(root)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _with_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if all(map(str.isdecimal, value)):
        return [_with_lists(value[key]) for key in sorted(value, key=lambda key: (len(key), key))]
    return {key: _with_lists(item) for key, item in value.items()}


def _messages(item: Any, role: str) -> Iterator[SeenMessage]:
    if not isinstance(item, dict):
        yield SeenMessage(role, as_text(item))
    elif isinstance(inner := item.get("output", item.get("choices")), list) and item.get("type") not in _RESULTS:
        yield from messages_in(inner, role)  # a provider's whole response
    elif (
        "role" in item or item.keys() & {"parts", "message", "tool_calls"} or ("content" in item and "type" not in item)
    ):
        yield from _whole_message(item | mapping_in(item.get("message")), role)
    else:
        yield from _of_parts([item], role)


def _whole_message(item: Json, role: str) -> list[SeenMessage]:
    role = name_in(item.get("role")) or role
    content = next((item[key] for key in ("parts", "content", "contents") if item.get(key) is not None), None)
    if content is None and isinstance(item.get("message"), str) and not mapping_in(item["message"]):
        content = item["message"]
    parts = found if _are_parts(found := json_in(content)) or isinstance(content, list) else [as_text(content)]
    *results, message = _of_parts(parts, _ROLES.get(role, role), even_if_empty=True)
    message.calls += [_call(call) for call in list_in(item.get("tool_calls")) if isinstance(call, dict)]
    message.reasoning += as_text(item.get("reasoning_content"))
    message.finish_reason = name_in(item.get("finish_reason"))
    return results if results and not message.text else [*results, message]


def _are_parts(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(part, dict) and _kind(part) for part in value)


def _kind(part: Json) -> str:
    """Bedrock's parts have no `type`: their one key says what they are."""
    kind = part.get("type") or (next(iter(part)) if len(part) == 1 else "")
    if kind in _TEXTS:
        return "text"
    if kind in (*_CALLS, "toolUse"):
        return "call"
    if kind in (*_RESULTS, "toolResult"):
        return "result"
    if kind in ("reasoning", "thinking", "reasoningContent"):
        return "reasoning"
    return "other" if kind in _ATTACHMENTS or str(kind).startswith(("server_tool", "redacted", "cache")) else ""


def _of_parts(parts: list[Any], role: str, even_if_empty: bool = False) -> list[SeenMessage]:
    """Each result of a tool is a message of its own, and the rest are one more."""
    message, results, texts = SeenMessage(role), [], []
    for part in parts:
        match _kind(part) if isinstance(part, dict) else "":
            case "text":
                texts.append(as_text(part.get("text", part.get("content"))))
            case "call":
                message.calls.append(_call(mapping_in(part.get("toolUse")) or part))
            case "result":
                result = mapping_in(part.get("toolResult")) or part
                said = next((result[key] for key in ("response", "result", "output", "content") if key in result), "")
                results.append(SeenMessage("tool", text_in(said)))
            case "reasoning":
                thought = mapping_in(mapping_in(part.get("reasoningContent")).get("reasoningText")) or part
                keys = ("content", "thinking", "text", "summary")
                message.reasoning += text_in(next(filter(None, map(thought.get, keys)), ""))
            case "other":
                texts.append(f"[{part.get('type') or next(iter(part))}]")
            case _:
                texts.append(as_text(part))
    message.text = "\n".join(filter(None, texts))
    return [*results, message] if even_if_empty or message.text or message.calls or message.reasoning else results


def _call(part: Json) -> SeenCall:
    function = mapping_in(part.get("function")) or part
    arguments = next((function[key] for key in ("arguments", "input", "args") if key in function), None)
    id = part.get("call_id") or part.get("toolUseId") or part.get("id")
    return SeenCall(name_in(id), name_in(function.get("name")), arguments_in(arguments))
