"""Taking secrets out of what a tool says, however the other side encoded them."""

import re
from base64 import b64encode
from collections.abc import Iterator
from functools import cached_property
from html.entities import codepoint2name
from urllib.parse import parse_qsl, urlsplit

from swarmstudio import bounded
from swarmstudio.engine.ports import ToolError
from swarmstudio.tools.supplies import HttpServer, Server, Supplies

# Ordinary text could hold anything shorter by chance: a setting such as `true`, or a piece of base64.
_SHORTEST_TELLING = 8
_CREDENTIAL_NAME = re.compile(
    r"((api|access|secret|^)[_-]?key|token|secret|pass(word|wd|phrase)|auth(orization)?|(^|[_-])(pass|pin)|_pwd)$",
    re.IGNORECASE,
)
_SWITCH = re.compile(r".{,3}|true|false|none", re.IGNORECASE)
_QUICK_FORMS, _QUICK_TEXT = 300, 20_000  # characters
_BUDGET = bounded.Budget(seconds=3)
_SHORT_ESCAPES = {"\n": r"\\{1,4}n", "\r": r"\\{1,4}r", "\t": r"\\{1,4}t", " ": r"\+", "'": "&apos;"}


class Redactor:
    def __init__(self, supplies: Supplies) -> None:
        self._supplies = supplies

    def blank(self, text: str) -> str:
        """On an event loop, call it through `bounded.settled`."""
        # Looking for a plain piece first is far quicker, and nearly every text holds no secret.
        likely = [(name, form) for name, form in self._hidden if _plainest_piece(form) in text]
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
    def _hidden(self) -> list[tuple[str, str]]:
        """Each secret's name with each of its forms, the longest first, since one may begin with another."""
        values = [(name, secret.value) for name, secret in self._supplies.secrets.items()]
        for server in self._supplies.servers.values():
            values += [(name, value) for name, value in _hidden_values(server) if _is_credential(name, value)]
        hidden = [(name, form) for name, value in values for form in _forms(value)]
        return sorted(hidden, key=lambda pair: -len(pair[1]))


def _without(secrets: list[tuple[str, str]], text: str) -> str:
    pattern = "|".join(f"({_escaped_anyhow(form)})" for _, form in secrets)
    return re.sub(pattern, lambda found: f"[secret {secrets[(found.lastindex or 0) - 1][0]}]", text)


def _hidden_values(server: Server) -> Iterator[tuple[str, str]]:
    if isinstance(server, HttpServer):
        pairs = [*server.headers.items(), *parse_qsl(urlsplit(server.url).query)]
    else:
        pairs = list(server.environment.items())
    for name, value in pairs:
        yield from {(name, value), (name, value.rpartition(" ")[2])}  # the token of "Bearer TOKEN" too


def _is_credential(name: str, value: str) -> bool:
    """A server's hidden values hold its settings too, and redaction a port or a region would spoil its results."""
    return len(value) >= _SHORTEST_TELLING or bool(_CREDENTIAL_NAME.search(name) and not _SWITCH.fullmatch(value))


def _forms(value: str) -> set[str]:
    data = value.encode()
    cores = [core for core in _base64_cores(data) if len(core) >= _SHORTEST_TELLING]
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
