"""From what a server streams to a `Reply` that is the same in every mode."""

from swarmstudio.engine.ports import Channel, Reply, Request, Stream, ToolCall
from swarmstudio.providers.modes import envelope, written_calls
from swarmstudio.providers.modes.thinking import Thinking
from swarmstudio.providers.server import ReplyEnd


class ReplyReader:
    def __init__(self, request: Request, stream: Stream, may_begin_thinking: bool = False) -> None:
        self._request = request
        self._enveloped = request.mode == "schema" and bool(request.prompt.offers)
        if self._enveloped:
            stream = _EnvelopeText(stream).add
        elif request.mode == "prompt" and request.prompt.offers:
            stream = _UntilCall(stream).add
        self._thinking = Thinking(stream, may_begin_thinking)
        self.add: Stream = self._thinking.add

    def has_text(self) -> bool:
        return self._thinking.has_text

    def began_thinking(self) -> bool:
        return self._thinking.began_open

    def reply(self, ending: ReplyEnd) -> Reply:
        text, reasoning = self._thinking.finish(ending.cut_off and not self._enveloped)
        calls, cut_off = ending.calls, ending.cut_off
        repairs: list[str] = []
        if self._enveloped and (opened := envelope.read(text, self._request.prompt)):
            text, calls, whole = opened
            cut_off = cut_off or not whole
        elif not calls:
            text, calls, repairs = self._written(text)
        return Reply(text, reasoning, tuple(calls), cut_off, ending.usage, tuple(repairs), ending.finish_reason)

    def _written(self, text: str) -> tuple[str, list[ToolCall], list[str]]:
        expected = self._request.mode == "prompt"
        text, calls = written_calls.split(text, self._request.prompt.offers, expected=expected)
        if calls and not expected:
            names = ", ".join(call.name for call in calls)
            return text, calls, [f"The model wrote its call of {names} as text; it was taken as the call."]
        if self._enveloped and text.strip():
            return text, calls, ["The reply did not keep to its schema; it was taken as a plain answer."]
        return text, calls, []


class _EnvelopeText:
    """Passes on the text inside an envelope as it grows, and none of the JSON around it."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._raw = ""
        self._read = 0
        self._shown = 0

    def add(self, channel: Channel, piece: str) -> None:
        if channel == "reasoning":
            self._stream(channel, piece)
            return
        self._raw += piece
        # Each look parses from the start, so a long reply is looked at less often.
        if len(self._raw) - self._read <= (self._read // 1000 if self._read < 50_000 else self._read // 20):
            return
        self._read = len(self._raw)
        text = envelope.so_far(self._raw).get("text")
        if isinstance(text, str) and len(text) > self._shown:
            self._stream("text", text[self._shown :])
            self._shown = len(text)


class _UntilCall:
    """Passes on text up to the first written call."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._held = ""

    def add(self, channel: Channel, piece: str) -> None:
        if channel == "text":
            if self._held == written_calls.OPENER:
                return
            piece, self._held, _ = (self._held + piece).partition(written_calls.OPENER)
            start = piece.rfind("<")
            if not self._held and start >= 0 and written_calls.OPENER.startswith(piece[start:]):
                piece, self._held = piece[:start], piece[start:]
        if piece:
            self._stream(channel, piece)
