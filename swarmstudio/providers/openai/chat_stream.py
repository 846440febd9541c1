"""Putting a chat completion together from its chunks, however loosely a server keeps to the format."""

import json
from dataclasses import dataclass, field
from typing import Any

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Stream, ToolCall, Usage
from swarmstudio.providers.server import Broken, ReplyEnd, ServerFault
from swarmstudio.providers.wire import count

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
        self._thoughts: Json = {}
        self._finish = ""
        self._usage = Usage()

    def add(self, chunk: Json) -> None:
        usage = chunk.get("usage")
        for choice in chunk.get("choices") or ():
            delta = choice.get("delta") or choice.get("message") or {}
            if len(delta) > 1 or "content" not in delta:
                self._add_rest(delta)
            if content := delta.get("content"):
                self._add_content(content)
            self._finish = choice.get("finish_reason") or self._finish
            usage = usage or choice.get("usage")
        if usage:
            self._usage = _usage(usage)

    def ending(self) -> ReplyEnd:
        finish = self._finish.lower()
        if not finish:
            raise Broken("the stream ended with no finish reason")
        if any(word in finish for word in _FAILED):
            raise Broken(f"its finish reason was {finish}")
        if finish.startswith(_FILTERED):
            raise ServerFault(f"the reply was withheld ({finish})", code="content_filter")
        if self._drafts:
            self._drafts[0].extra |= self._thoughts
        calls = [ToolCall(draft.id, draft.name, draft.arguments, draft.extra or None) for draft in self._drafts]
        return ReplyEnd(calls, finish in _CUT_OFF, self._usage)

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
            self._thoughts["reasoning_content"] = True
        if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
            self._stream("reasoning", reasoning)
        if details := delta.get("reasoning_details"):
            self._thoughts.setdefault("reasoning_details", []).extend(details)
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
            arguments = "" if arguments is None else json.dumps(arguments)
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


def _usage(usage: Json) -> Usage:
    prompt, completion = count(usage.get("prompt_tokens")), count(usage.get("completion_tokens"))
    if not prompt:
        # No prompt is empty, so zeros are a server's way of not counting.
        return Usage(None, completion or None)
    # Gemini and xAI bill reasoning as output, and count it only in the total.
    if completion is not None and (total := count(usage.get("total_tokens"))):
        completion = max(completion, total - prompt)
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
    return Usage(prompt, completion, min(count(cached) or 0, prompt))
