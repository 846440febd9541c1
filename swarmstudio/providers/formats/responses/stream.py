"""Putting a reply together from the events of the Responses API."""

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Stream, ToolCall
from swarmstudio.providers.server import Broken, ReplyEnd, ServerFault
from swarmstudio.providers.transport import wire

_REASONING = ("content", "encrypted_content")


class ResponseEvents:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._calls: list[ToolCall] = []
        self._parts: list[Json] = []
        self._response: Json | None = None
        self._has_reasoned = self._has_spoken = False
        self._length = 0  # of the text of the message that is being written

    def add(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self._say(event["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self._has_reasoned = True
                self._stream("reasoning", event["delta"])
            case "response.reasoning_summary_part.added" if self._has_reasoned:
                self._stream("reasoning", "\n\n")
            case "response.output_item.done":
                self._add_item(event["item"])
            case "response.completed" | "response.incomplete":
                self._response = event["response"]
            case "response.failed":
                raise wire.stream_fault(event["response"]) if event["response"].get("error") else Broken("it failed")
            case None if event.get("object") == "response":  # a gateway ignored `stream`
                self._response = event

    def ending(self, done: bool) -> ReplyEnd:
        if self._response is None:
            raise Broken("the stream ended before the response did")
        for item in (self._response.get("output") or ())[len(self._parts) :]:
            self._add_item(item)
        reason = (self._response.get("incomplete_details") or {}).get("reason")
        if reason == "content_filter":
            raise ServerFault(f"the reply was withheld ({reason})", code=reason)
        cut_off = self._response.get("status") == "incomplete"
        finish = "length" if cut_off else "tool_calls" if self._calls else "stop"
        parts = [part for part in self._parts if part]
        must_return = any("type" in part or "phase" in part for part in parts)
        usage = wire.usage(self._response.get("usage") or {}, "input", "output")
        return ReplyEnd(self._calls, cut_off, usage, finish, parts if must_return else None)

    def _say(self, text: str) -> None:
        if text and self._has_spoken and not self._length:
            text = f"\n\n{text}"  # a second message of one reply
        self._has_spoken = self._has_spoken or bool(text)
        self._length += len(text)
        self._stream("text", text)

    def _add_item(self, item: Json) -> None:
        part: Json = {}
        if item["type"] == "function_call":
            self._calls.append(ToolCall(str(item.get("call_id") or ""), str(item["name"]), str(item["arguments"])))
            part = {"call": 1}
        elif item["type"] == "message":
            if not self._length:
                self._say("".join(each.get("text") or each.get("refusal") or "" for each in item["content"]))
            part = {"text": self._length} | ({"phase": item["phase"]} if item.get("phase") else {})
            self._length = 0
        elif item["type"] == "reasoning" and (held := {key: item[key] for key in _REASONING if item.get(key)}):
            # It goes back without its id, which would send the server looking for an item that it did not store.
            part = {"type": "reasoning", "summary": item.get("summary") or [], **held}
        self._parts.append(part)
