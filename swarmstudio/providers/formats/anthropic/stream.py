"""Putting a reply together from the events of Anthropic's Messages API."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Stream, ToolCall, Usage
from swarmstudio.providers.server import Broken, ReplyEnd, ServerFault
from swarmstudio.providers.transport.wire import count


@dataclass
class _Block:
    start: Json
    pieces: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def whole(self, name: str) -> str:
        return "".join(self.pieces[name])


class MessageEvents:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._blocks: dict[int, _Block] = {}
        self._usage: Json = {}
        self._finish = ""

    def add(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._grow(self._blocks[event["index"]], event["delta"])
            case "content_block_start":
                self._open(event["index"], event["content_block"])
            case "message_start":
                self._count(event["message"])
            case "message_delta":
                self._finish = event["delta"].get("stop_reason") or self._finish
                self._count(event)
            case "message":  # a gateway ignored `stream`
                for index, block in enumerate(event["content"]):
                    self._open(index, block)
                self._finish = event["stop_reason"]
                self._count(event)

    def ending(self, done: bool) -> ReplyEnd:
        if not self._finish:
            raise Broken("the stream ended with no stop reason")
        if self._finish == "refusal":
            raise ServerFault("the reply was withheld (refusal)", code="content_filter")
        if self._finish == "schema_enforcement_failed":
            raise Broken(f"its stop reason was {self._finish}")
        cut_off = self._finish in ("max_tokens", "model_context_window_exceeded")
        blocks = list(self._blocks.values())
        calls = [_call(block, cut_off and block is blocks[-1]) for block in blocks if block.start["type"] == "tool_use"]
        parts = [part for part in map(_part, blocks) if part]
        is_signed = any("type" in part for part in parts)
        return ReplyEnd(calls, cut_off, _usage(self._usage), self._finish, parts if is_signed else None)

    def _open(self, index: int, start: Json) -> None:
        self._blocks[index] = _Block(start)
        self._grow(self._blocks[index], start)

    def _grow(self, block: _Block, delta: Json) -> None:
        for name in ("text", "thinking", "signature", "partial_json"):
            if piece := delta.get(name):
                block.pieces[name].append(piece)
                if name in ("text", "thinking"):
                    self._stream("text" if name == "text" else "reasoning", piece)

    def _count(self, holder: Json) -> None:
        self._usage |= {name: value for name, value in (holder.get("usage") or {}).items() if value is not None}


def _call(block: _Block, cut_off: bool) -> ToolCall:
    """A call opens with empty input, which is not its arguments if it was cut off there."""
    arguments = block.whole("partial_json") or ("" if cut_off else json.dumps(block.start["input"], ensure_ascii=False))
    return ToolCall(str(block.start["id"]), str(block.start["name"]), arguments)


def _part(block: _Block) -> Json | None:
    match block.start["type"]:
        case "thinking" if signature := block.whole("signature"):
            return {"type": "thinking", "thinking": block.whole("thinking"), "signature": signature}
        case "redacted_thinking":
            return {"type": "redacted_thinking", "data": block.start["data"]}
        case "text":
            return {"text": len(block.whole("text"))}
        case "tool_use":
            return {"call": 1}
    return None


def _usage(usage: Json) -> Usage:
    """Its count of input leaves out what was read from the cache or written to it. Ours has all three."""
    fresh, written = count(usage.get("input_tokens")), count(usage.get("output_tokens"))
    read, stored = (count(usage.get(f"cache_{kind}_input_tokens")) or 0 for kind in ("read", "creation"))
    if fresh is None:
        return Usage(None, written)
    thought = count((usage.get("output_tokens_details") or {}).get("thinking_tokens")) or 0
    return Usage(fresh + read + stored, written, read, stored, thought)
