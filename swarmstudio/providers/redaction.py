"""Keeping a connection's key out of replies. A gateway may report a fault, key and all, as the model's own words."""

import re
from collections.abc import Sequence
from dataclasses import replace

from swarmstudio.engine.ports import Channel, Stream
from swarmstudio.providers.extras import texts
from swarmstudio.providers.server import ReplyEnd

BLANK = "[key]"
# This many characters of a key are in no reply by chance.
_TELLING = 12
# What people type for a server that wants no key, such as `ollama`, `not-needed` or `123`. A reply may well hold it.
_STAND_IN = re.compile(rf"[A-Za-z_ -]{{,{_TELLING - 1}}}|\d{{,7}}|.{{,3}}")


class WithoutKey:
    """Passes a stream on, holding back whatever may turn out to be the start of a key."""

    def __init__(self, keys: Sequence[str], stream: Stream) -> None:
        self._keys = [key for key in keys if not _STAND_IN.fullmatch(key)]
        self._stream = stream
        self._held: dict[Channel, str] = {}

    def add(self, channel: Channel, piece: str) -> None:
        text = self._redacted(self._held.pop(channel, "") + piece)
        start = len(text)
        for key in self._keys:
            start = min(start, _start_of(key, text))
        if start < len(text):
            self._held[channel] = text[start:]
        if start:
            self._stream(channel, text[:start])

    def close(self) -> None:
        """However the stream ended. One that broke off may have done so in the middle of a key."""
        for channel, text in self._held.items():
            self._stream(channel, text if len(text) < _TELLING else BLANK)

    def ending(self, ending: ReplyEnd) -> ReplyEnd:
        calls = [
            replace(call, name=self._redacted(call.name), arguments=self._redacted(call.arguments))
            for call in ending.calls
        ]
        # Signed reasoning cannot be changed, so it is dropped.
        leaks = any(key in text for _, text in texts(ending.signed) for key in self._keys)
        return replace(ending, calls=calls, signed=None if leaks else ending.signed)

    def _redacted(self, text: str) -> str:
        for key in self._keys:
            text = text.replace(key, BLANK)
        return text


def _start_of(key: str, text: str) -> int:
    start = text.find(key[0], max(len(text) - len(key), 0))
    while start >= 0 and not key.startswith(text[start:]):
        start = text.find(key[0], start + 1)
    return len(text) if start < 0 else start
