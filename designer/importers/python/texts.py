"""The texts that a project's Python builds, with a placeholder for each part that is not known."""

import re
from collections.abc import Sequence
from itertools import count
from string import Formatter
from typing import Any

from designer.importers.python import operations
from designer.importers.python.effort import Effort
from designer.importers.python.values import ConfigEntry, Names, Unknown

_STRIPS = {"strip": str.strip, "lstrip": str.lstrip, "rstrip": str.rstrip}


class Texts:
    def __init__(self, effort: Effort) -> None:
        self._effort = effort
        self.unknown_parts: dict[str, None] = {}

    def joined(self, parts: Sequence[Any]) -> str:
        """A part that is not known becomes an input of the team."""
        pieces = []
        for part in parts:
            if isinstance(part, str | int | float):
                pieces.append(str(part))
            else:
                spelt = Unknown(part.key) if isinstance(part, ConfigEntry) else part
                name = spelt.spelling if isinstance(spelt, Unknown) and spelt.is_plain else "value"
                self.unknown_parts[name] = None
                pieces.append(f"{{{name}}}")
        self._effort.spend(sum(map(len, pieces)))
        return "".join(pieces)

    def call_method(self, text: str, name: str, arguments: list[Any], keywords: Names) -> Any:
        if name == "join" and arguments and (parts := operations.members(arguments[0])) is not None:
            return self.joined([piece for part in parts for piece in (text, part)][1:])
        if name == "format":
            return self._formatted(text, arguments, keywords)
        match arguments:
            case [] | [str()] if name in _STRIPS:
                return _STRIPS[name](text, *arguments)
        return Unknown("")

    def _formatted(self, template: str, arguments: list[Any], keywords: Names) -> str | Unknown:
        try:
            pieces = list(Formatter().parse(template))
        except ValueError:
            return Unknown("")
        values, places = keywords | {str(place): each for place, each in enumerate(arguments)}, count()
        parts: list[Any] = []
        for literal, field, _, _ in pieces:
            parts.append(literal)
            if field is not None:
                key = field or str(next(places))
                parts.append(named(values.get(key, Unknown("")), f"value{key}" if key.isdecimal() else key))
        return self.joined(parts)


def named(value: Any, source: str) -> Any:
    """A part of a text that is not known and has no name is named after its code, so that no two share an input."""
    if isinstance(value, str | int | float | ConfigEntry) or (isinstance(value, Unknown) and value.is_plain):
        return value
    return Unknown("_".join(re.findall(r"[A-Za-z][A-Za-z0-9]*", source.removeprefix("self.")))[:40])
