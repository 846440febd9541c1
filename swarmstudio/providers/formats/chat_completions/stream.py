"""Putting a chat completion together from its chunks, however loosely a server keeps to the format."""

import json
from dataclasses import dataclass, field
from typing import Any

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Stream, ToolCall, Usage
from swarmstudio.providers.server import Broken, ReplyEnd, ServerFault
from swarmstudio.providers.transport import wire

_MOST_CALLS = 1000
_GROWING = {"reasoning.text": "text", "reasoning.summary": "summary"}
_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_FILTERED = ("content_filter", "sensitive", "safety", "recitation", "prohibited_content")
_FAILED = ("error", "abort", "network_error", "insufficient_system_resource", "malformed_function_call")


@dataclass
class _Draft:
    index: object
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra: Json = field(default_factory=dict)


class Chunks:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._drafts: list[_Draft] = []
        self._has_reasoning_content = False
        self._details: list[Json] = []
        self._finish = ""
        self._usage = Usage()

    def add(self, event: Json) -> None:
        usage = event.get("usage") or (event.get("x_groq") or {}).get("usage")
        for choice in event.get("choices") or ():
            delta = choice.get("delta") or choice.get("message") or {}
            if len(delta) > 1 or "content" not in delta:
                self._add_rest(delta)
            if content := delta.get("content"):
                self._add_content(content)
            self._finish = choice.get("finish_reason") or self._finish
            usage = usage or choice.get("usage")
        if usage:
            self._usage = wire.usage(usage, "prompt", "completion")

    def ending(self, done: bool) -> ReplyEnd:
        finish = self._finish.lower()
        if not finish and not done:
            raise Broken("the stream ended with no finish reason")
        if any(word in finish for word in _FAILED):
            raise Broken(f"its finish reason was {finish}")
        if finish.startswith(_FILTERED):
            raise ServerFault(f"the reply was withheld ({finish})", code="content_filter")
        calls = [ToolCall(draft.id, draft.name, draft.arguments, draft.extra or None) for draft in self._drafts]
        signed: list[Json] = [{"type": "reasoning_content"}] if self._has_reasoning_content else []
        signed += [{"type": "reasoning_details", "details": _merged(self._details)}] if self._details else []
        signed += [{"type": "extra_content", "call": call.id} for call in calls if call.extra]
        return ReplyEnd(calls, finish in _CUT_OFF, self._usage, finish, signed if signed and calls else None)

    def _add_content(self, content: Any) -> None:
        if isinstance(content, str):
            self._stream("text", content)
            return
        for part in content:
            for thought in part.get("thinking") or ():
                self._stream("reasoning", thought["text"])
            self._stream("text", part.get("text", ""))

    def _add_rest(self, delta: Json) -> None:
        if delta.get("reasoning_content") is not None:
            self._has_reasoning_content = True
        if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
            self._stream("reasoning", reasoning)
        if details := delta.get("reasoning_details"):
            self._details += details
        if refusal := delta.get("refusal"):
            self._stream("text", refusal)
        for part in delta.get("tool_calls") or ():
            self._add_call(part)
        if (signature := delta.get("extra_content")) and self._drafts:
            self._drafts[0].extra.setdefault("extra_content", signature)

    def _add_call(self, part: Json) -> None:
        function = part.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
        draft = self._draft_for(part.get("index"), str(part.get("id") or ""), name, arguments)
        if name != draft.name:
            draft.name += name
        # Some servers open a call with a placeholder, and then send its real arguments.
        opens_again = draft.arguments == "{}" and arguments.startswith("{")
        draft.arguments = arguments if opens_again else draft.arguments + arguments
        if signature := part.get("extra_content"):
            draft.extra["extra_content"] = signature

    def _draft_for(self, index: object, call_id: str, name: str, arguments: str) -> _Draft:
        """The call that a delta belongs to. Its index may be missing or always 0, and its id missing or repeated."""
        indexed = [draft for draft in self._drafts if index in (None, draft.index)]
        known = [draft for draft in indexed if call_id and draft.id == call_id]
        if not (known or indexed) and not name and not call_id:
            indexed = self._drafts
        draft = (known or indexed)[-1] if known or indexed else None
        if draft is None or (name and draft.name and _is_another(draft, call_id, name, arguments)):
            if len(self._drafts) >= _MOST_CALLS:
                raise ServerFault(f"the reply made more than {_MOST_CALLS:,} calls", 400)
            draft = _Draft(index)
            self._drafts.append(draft)
        draft.id = draft.id or call_id
        return draft


def _is_another(draft: _Draft, call_id: str, name: str, arguments: str) -> bool:
    if call_id and draft.id and call_id != draft.id:
        return True
    if name != draft.name:
        return bool(draft.arguments)
    if not arguments and draft.index is not None:
        return False
    return arguments[:1] in ("", "{") and draft.arguments.endswith("}") and draft.arguments != "{}"


def _merged(fragments: list[Json]) -> list[Json]:
    """OpenRouter streams a block of reasoning in fragments, with its signature in the last, and takes it back whole."""
    blocks: list[tuple[Json, list[str]]] = []
    for fragment in fragments:
        name = _GROWING.get(fragment.get("type", ""))
        if name is None or not blocks or not _continues(blocks[-1][0], fragment):
            blocks.append((dict(fragment), []))
        block, pieces = blocks[-1]
        block |= {key: value for key, value in fragment.items() if value}
        pieces += [fragment.get(name) or ""] if name else []
    return [block | {_GROWING[block["type"]]: "".join(pieces)} if pieces else block for block, pieces in blocks]


def _continues(block: Json, fragment: Json) -> bool:
    if block.get("signature") and fragment.get("text"):
        return False
    return all(block.get(key) == fragment.get(key) for key in ("type", "index"))
