"""Chat completions and Ollama's format, as the scripted model server reads, checks and writes them."""

import json
import re
import uuid
from dataclasses import dataclass
from itertools import chain, pairwise

from tests.support import model_blocks

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_FIELDS = {
    "system": {"role", "content"},
    "user": {"role", "content"},
    "assistant": {"role", "content", "tool_calls", "reasoning_content", "reasoning_details", "thinking"},
    "tool": {"role", "content", "tool_call_id", "tool_name"},
}
_MAY_FOLLOW = {"system": {"user"}, "user": {"assistant"}, "assistant": {"user", "tool"}, "tool": {"tool", "assistant"}}


@dataclass
class Seen:
    """One request."""

    path: str
    headers: dict
    body: dict

    @property
    def ollama(self):
        return self.path.startswith("/api/")

    @property
    def messages(self):
        """As chat completions has them, whatever the format."""
        return model_blocks.as_chat(self)

    @property
    def system(self):
        return self.messages[0]["content"] if self.messages[0]["role"] == "system" else ""

    @property
    def text(self):
        """All that the model was shown."""
        return "\n".join(message.get("content") or "" for message in self.messages)

    @property
    def tools(self):
        """The names of the native tools."""
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]

    @property
    def schema(self):
        held = self.body.get("text") or self.body.get("output_config") or {}
        held = held.get("format") or self.body.get("response_format", {}).get("json_schema", {})
        return self.body.get("format") or held.get("schema")

    @property
    def mode(self):
        if "anyOf" in (self.schema or {}) or list((self.schema or {}).get("properties", ()))[:2] == [
            "action",
            "arguments",
        ]:
            return "schema"
        return "prompt" if "tools" not in self.body and "<tool_call>" in self.messages[0]["content"] else "tools"


def malformed(seen):
    """Why a strict provider would refuse the request, if it would."""
    return next(chain(model_blocks.problems(seen), _problems(seen), _history_problems(seen)), None)


def _problems(seen):
    body, roles = seen.body, [message["role"] for message in seen.messages]
    if not body.get("stream"):
        yield "every call must stream"
    if not body.get("tools") and body.keys() & {"tools", "tool_choice", "parallel_tool_calls"}:
        yield "options for tools came with no tools"
    if len(set(seen.tools)) < len(seen.tools) or not all(map(_NAME.fullmatch, seen.tools)):
        yield f"bad or doubled names among {seen.tools}"
    if roles[0] not in ("system", "user") or roles[-1] not in ("user", "tool"):
        yield f"bad first or last message in {roles}"
    if any(after not in _MAY_FOLLOW[before] for before, after in pairwise(roles)):
        yield f"bad order of {roles}"


def _history_problems(seen):
    unanswered = []
    for message in seen.messages:
        if unknown := message.keys() - _FIELDS[message["role"]] - ({"images"} if seen.ollama else set()):
            yield f"unknown message fields {unknown}"
        if not message.get("content") and not message.get("tool_calls") and message["role"] != "tool":
            yield f"an empty {message['role']} message"
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                yield "a result that answers no call"
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            break
        for call in message.get("tool_calls", []):
            unanswered.append(call["id"])
            yield from _call_problems(call, seen.ollama)
    if unanswered:
        yield f"calls with no result: {unanswered}"


def _call_problems(call, ollama):
    arguments = call["function"]["arguments"]
    try:
        is_object = isinstance(arguments if ollama else json.loads(arguments), dict)
    except ValueError:
        is_object = False
    if not is_object or not call["id"] or not _NAME.fullmatch(call["function"]["name"]):
        yield f"a broken call in the history: {call}"


def framed(chunk, seen):
    if isinstance(chunk, bytes):
        return chunk
    if seen.path in model_blocks.WRITERS:
        return f"event: {chunk.get('type')}\ndata: {json.dumps(chunk)}\n\n".encode()
    return (f"{json.dumps(chunk)}\n" if seen.ollama else f"data: {json.dumps(chunk)}\n\n").encode()


def delta(finish=None, **fields):
    """One chunk in OpenAI's format."""
    return {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def piece(done=None, **fields):
    """One chunk in Ollama's format; `done` is the reason."""
    message = {"role": "assistant", "content": "", **fields}
    return {"message": message, "done": bool(done)} | ({"done_reason": done} if done else {})


def chunks(say, seen):
    text, calls = _in_mode(say, seen.mode)
    if write := model_blocks.WRITERS.get(seen.path):
        yield from write(say, _words(say.reasoning), _words(text), [(c.name, _json(c.arguments)) for c in calls])
        return
    make, thinking = (piece, "thinking") if seen.ollama else (delta, "reasoning_content")
    yield from (make(**{thinking: word}) for word in _words(say.reasoning))
    yield from (make(content=word) for word in _words(text))
    if say.pause:
        yield say.pause
    yield from (_ollama_end if seen.ollama else _openai_end)(say, calls)


def _words(text):
    return re.findall(r"\S+\s*|\s+", text)


def _json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _in_mode(say, mode):
    if mode == "tools":
        return say.text, say.calls
    if mode == "prompt":
        tags = [
            f'<tool_call>{{"name": "{c.name}", "arguments": {_json(c.arguments) or "{}"}}}</tool_call>'
            for c in say.calls
        ]
        return "\n".join(filter(None, [say.text, *tags])), []
    actions = [f'"action": "{c.name}", "arguments": {_json(c.arguments) or "{}"}' for c in say.calls]
    first, *others = actions or ['"action": "answer"']
    also = f', "also": [{", ".join(f"{{{other}}}" for other in others)}]' if others else ""
    return f'{{{first}{also}, "text": {json.dumps(say.text)}}}', []


def _openai_end(say, calls):
    for index, call in enumerate(calls):
        head = {"index": index, "id": f"call_{uuid.uuid4().hex[:8]}", "type": "function"}
        yield delta(tool_calls=[{**head, "function": {"name": call.name, "arguments": ""}}])
        for word in _words(_json(call.arguments)):
            yield delta(tool_calls=[{"index": index, "function": {"arguments": word}}])
    yield delta(say.finish or ("tool_calls" if calls else "stop"))
    if say.usage:
        yield {"choices": [], "usage": {"prompt_tokens": say.usage[0], "completion_tokens": say.usage[1]}}
    yield b"data: [DONE]\n\n"


def _ollama_end(say, calls):
    for call in calls:
        function = {"name": call.name, "arguments": call.arguments}
        yield piece(tool_calls=[{"id": f"call_{uuid.uuid4().hex[:8]}", "function": function}])
    counts = {"prompt_eval_count": say.usage[0], "eval_count": say.usage[1]} if say.usage else {}
    yield piece(say.finish or "stop") | counts
