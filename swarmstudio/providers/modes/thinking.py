"""Keeping what a model thinks aloud in <think> or [THINK] tags apart from what it says, while both stream."""

import re

from swarmstudio.engine.ports import Channel, Stream

_CLOSERS = {f"<{name}>": f"</{name}>" for name in ("think", "thinking", "thought")} | {"[THINK]": "[/THINK]"}
_TAGS = [*_CLOSERS, *_CLOSERS.values()]
_TAG = re.compile(f"({'|'.join(map(re.escape, _TAGS))})")


class Thinking:
    """Takes a server's pieces, passes them on by channel, and keeps the whole of each."""

    def __init__(self, stream: Stream, may_begin_open: bool = False) -> None:
        """With `may_begin_open`, text streams as reasoning until a tag or the server has told the two apart."""
        self.began_open = False
        self._may_begin_open = may_begin_open
        self._stream = stream
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._held = ""  # may be the start of a tag
        self._opened = ""  # the tag that we are inside
        self._opened_at = 0
        self._seen_tag = False
        self._backticks = 0
        self._blank: list[str] | None = []  # the white space that the text begins with, until more comes

    @property
    def has_text(self) -> bool:
        return bool(self._text)

    def add(self, channel: Channel, piece: str) -> None:
        if channel == "reasoning":
            self._pass_on("reasoning", piece)
        elif "<" not in piece and "[" not in piece and not self._held:
            self._pass_on("reasoning" if self._opened else "text", piece)
        else:
            self._scan(self._held + piece)

    def finish(self, cut_off: bool = False) -> tuple[str, str]:
        """The text and the reasoning."""
        self._pass_on("reasoning" if self._opened else "text", self._held)
        if cut_off and self._may_begin_open and not (self._seen_tag or self._reasoning):
            return "", _joined(self._text).strip()  # it never came to the end of its reasoning
        if self._opened and "".join(self._text).strip():
            # Opened in mid-reply and never closed: the model was writing about the tag.
            self._text += [self._opened, *self._reasoning[self._opened_at :]]
            del self._reasoning[self._opened_at :]
        text, reasoning = _joined(self._text), _joined(self._reasoning)
        return (text.strip() if self._seen_tag else text), reasoning.strip()

    def _scan(self, text: str) -> None:
        start = max(text.rfind("<"), text.rfind("["))
        unfinished = start >= 0 and any(tag.startswith(text[start:]) and tag != text[start:] for tag in _TAGS)
        text, self._held = (text[:start], text[start:]) if unfinished else (text, "")
        for part in _TAG.split(text):
            if part not in _TAGS or not self._obey(part):
                self._pass_on("reasoning" if self._opened else "text", part)

    def _obey(self, tag: str) -> bool:
        closes = tag not in _CLOSERS
        if self._opened:
            if tag != _CLOSERS[self._opened]:
                return False
            self._opened = ""
        elif self._is_quoted(closes):
            return False
        elif closes:
            # The chat template opened the block, so all that came so far was reasoning.
            self._reasoning += self._text
            self._text, self._backticks, self._blank, self.began_open = [], 0, [], True
        else:
            self._opened, self._opened_at = tag, len(self._reasoning)
        self._seen_tag = True
        return True

    def _is_quoted(self, closes: bool) -> bool:
        """Whether the model is writing about a tag: inside code, or closing nothing in the middle of a sentence."""
        before = self._text[-1] if self._text else ""
        in_sentence = self._seen_tag or before.endswith((" ", '"', "'"))
        return self._backticks % 2 == 1 or (closes and in_sentence)

    def _pass_on(self, channel: Channel, piece: str) -> None:
        if not isinstance(piece, str):
            raise TypeError(f"{channel} came as {type(piece).__name__}")
        if piece:
            self._backticks += piece.count("`") if channel == "text" else 0
            (self._text if channel == "text" else self._reasoning).append(piece)
            if self._may_begin_open and not (self._seen_tag or self._reasoning):
                self._stream("reasoning", piece)
            elif shown := self._without_blank_start(piece) if channel == "text" else piece:
                self._stream(channel, shown)

    def _without_blank_start(self, piece: str) -> str:
        """`finish` strips a text that had a tag, and what is streamed must be the start of what it gives."""
        if self._blank is None:
            return piece
        self._blank.append(piece)
        if piece.isspace():
            return ""
        text, self._blank = "".join(self._blank), None
        return text.lstrip() if self._seen_tag else text


def _joined(pieces: list[str]) -> str:
    """A server that escapes its JSON may send the two halves of an emoji in two pieces."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
