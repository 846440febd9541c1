"""Taking secrets out of text from outside: a tool's result, a model's stream, a provider's error."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from html.entities import codepoint2name

from swarmstudio import bounded
from swarmstudio.engine.ports import Channel, Stream, ToolError

# Ordinary text could hold anything shorter by chance: a setting such as `true`, or a piece of base64.
SHORTEST_DISTINCT = 8
KEY_MARK = "[key]"
# This many characters of a key are in no reply by chance.
_UNMISTAKABLE = 12
# What people type for a server that wants no key, such as `ollama`, `not-needed` or `123`. A reply may well hold it.
_STAND_IN = re.compile(rf"[A-Za-z_ -]{{,{_UNMISTAKABLE - 1}}}|\d{{,7}}|.{{,3}}")
_QUICK_FORMS, _QUICK_TEXT = 300, 20_000  # characters
_BUDGET = bounded.Budget(seconds=3)
_SHORT_ESCAPES = {"\n": r"\\{1,4}n", "\r": r"\\{1,4}r", "\t": r"\\{1,4}t", " ": r"\+", "'": "&apos;"}


class Redactor:
    """Takes secrets out of what a tool says, however the other side encoded them."""

    def __init__(self, secrets: Iterable[tuple[str, str]]) -> None:
        """Each is a name, which is left in its place, and a value."""
        self._secrets = list(secrets)

    def redact(self, text: str) -> str:
        """On an event loop, call it through `bounded.settled`."""
        # Looking for a plain piece first is far quicker, and nearly every text holds no secret.
        likely = [(name, form) for name, form, piece in self._hidden if piece in text]
        if not likely:
            return text
        forms = "".join(form for _, form in likely)
        # A backslash is also how other characters are escaped, so the search for one can backtrack without end.
        if "\\" not in forms and len(forms) <= _QUICK_FORMS and len(text) <= _QUICK_TEXT:
            return _without(likely, text)
        try:
            return bounded.run(_BUDGET, _without, likely, text)
        except bounded.OverBudget as over:
            raise ToolError(f"The result is withheld: taking the secrets out of it {over}.") from None

    @cached_property
    def _hidden(self) -> list[tuple[str, str, str]]:
        """Each secret's name with each of its forms, the longest first, since one may begin with another."""
        hidden = [(name, form, _plainest_piece(form)) for name, value in self._secrets for form in _forms(value)]
        return sorted(hidden, key=lambda each: -len(each[1]))


def _without(secrets: list[tuple[str, str]], text: str) -> str:
    pattern = "|".join(f"({_escaped_anyhow(form)})" for _, form in secrets)
    return re.sub(pattern, lambda found: f"[secret {secrets[(found.lastindex or 0) - 1][0]}]", text)


def _forms(value: str) -> set[str]:
    data = value.encode()
    cores = [core for core in _base64_cores(data) if len(core) >= SHORTEST_DISTINCT]
    url_safe = [core.replace("+", "-").replace("/", "_") for core in cores]
    return {value, data.hex(), data.hex().upper(), *cores, *url_safe}


def _plainest_piece(form: str) -> str:
    """The longest run of characters that no encoder escapes."""
    return max(re.split("[^A-Za-z0-9]", form), key=len)


def _base64_cores(data: bytes) -> Iterator[str]:
    """What base64 makes of these bytes at each offset inside a longer text, such as `user:password`."""
    yield b64encode(data).decode()
    for offset in range(3):
        first, last = -(-offset * 4 // 3), (offset + len(data)) * 4 // 3
        yield b64encode(bytes(offset) + data).decode()[first:last]


def _escaped_anyhow(text: str) -> str:
    """Encoders differ in which characters they escape, so each character may be in any of its forms."""
    return "".join(letter if letter.isascii() and letter.isalnum() else _any_escape(letter) for letter in text)


def _any_escape(letter: str) -> str:
    point, units = ord(letter), letter.encode("utf-16-be").hex(" ", 2).split()
    escapes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in letter.encode()),
        "".join(rf"\\{{1,4}}u{unit}" for unit in units),
        f"&#0*{point};|&#x0*{point:x};",
    ]
    if point in codepoint2name:
        escapes.append(f"&{codepoint2name[point]};")
    if letter in _SHORT_ESCAPES:
        escapes.append(_SHORT_ESCAPES[letter])
    return rf"(?:(?i:{'|'.join(escapes)})|\\{{0,7}}{re.escape(letter)})"


class StreamRedactor:
    """Passes a model's stream on without its connection's keys, holding back whatever may be the start of one.

    A gateway may report a fault, key and all, as the model's own words.
    """

    def __init__(self, keys: Sequence[str], stream: Stream) -> None:
        self._keys = [key for key in keys if not _STAND_IN.fullmatch(key)]
        self._stream = stream
        self._held: dict[Channel, str] = {}

    def add(self, channel: Channel, piece: str) -> None:
        text = self.redact(self._held.pop(channel, "") + piece)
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
            self._stream(channel, text if len(text) < _UNMISTAKABLE else KEY_MARK)

    def redact(self, text: str) -> str:
        for key in self._keys:
            text = text.replace(key, KEY_MARK)
        return text


def _start_of(key: str, text: str) -> int:
    start = text.find(key[0], max(len(text) - len(key), 0))
    while start >= 0 and not key.startswith(text[start:]):
        start = text.find(key[0], start + 1)
    return len(text) if start < 0 else start


def without_key(secret: str, words: str) -> str:
    """A provider's error without the key, whole or as the `sk-ab***wxyz` that some of them quote."""
    if len(secret) < SHORTEST_DISTINCT:
        return re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", KEY_MARK, words)
    head, tail = re.escape(secret[:3]), re.escape(secret[-4:])
    words = re.sub(rf"{head}[\w-]{{0,20}}\*{{3,200}}\w{{0,4}}|\*{{3,200}}{tail}", KEY_MARK, words)
    return words.replace(secret, KEY_MARK)
