"""Keeping a connection's key out of replies. A gateway may report a fault, key and all, as the model's own words."""

import re
from dataclasses import replace

from swarmstudio.engine.ports import Channel, Stream
from swarmstudio.providers.server import ReplyEnd

BLANK = "[key]"
# This many characters of a key are in no reply by chance.
_TELLING = 12
# What people type for a server that wants no key, such as `ollama`, `not-needed` or `123`. A reply may well hold it.
_STAND_IN = re.compile(rf"[A-Za-z_ -]{{,{_TELLING - 1}}}|\d{{,7}}|.{{,3}}")


class WithoutKey:
    """Passes a stream on, holding back whatever may turn out to be the start of the key."""

    def __init__(self, key: str, stream: Stream) -> None:
        self._key = "" if _STAND_IN.fullmatch(key) else key
        self._stream = stream
        self._held: dict[Channel, str] = {}

    def add(self, channel: Channel, piece: str) -> None:
        text = self._redacted(self._held.pop(channel, "") + piece)
        start = self._start_of_key(text)
        if start < len(text):
            self._held[channel] = text[start:]
        if start:
            self._stream(channel, text[:start])

    def close(self) -> None:
        """However the stream ended. One that broke off may have done so in the middle of the key."""
        for channel, text in self._held.items():
            self._stream(channel, text if len(text) < _TELLING else BLANK)

    def ending(self, ending: ReplyEnd) -> ReplyEnd:
        calls = [
            replace(call, name=self._redacted(call.name), arguments=self._redacted(call.arguments))
            for call in ending.calls
        ]
        return replace(ending, calls=calls)

    def _redacted(self, text: str) -> str:
        return text.replace(self._key, BLANK) if self._key else text

    def _start_of_key(self, text: str) -> int:
        start = text.find(self._key[:1], max(len(text) - len(self._key), 0))
        while start >= 0 and not self._key.startswith(text[start:]):
            start = text.find(self._key[:1], start + 1)
        return len(text) if start < 0 else start
