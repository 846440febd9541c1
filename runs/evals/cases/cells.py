"""Lists and mappings as a person types them into one spreadsheet cell or one form field."""

import json
import re
from collections.abc import Callable
from typing import Any

from swarmstudio.engine import teamfile

# The first of these that a cell holds divides it. A comma inside a number, as in 2,800, divides nothing.
_SEPARATORS = [re.compile(pattern) for pattern in (r"\n", r"\|", r"[;；]", r"(?<!\d),|,(?!\d)|[，、]")]
_PAIR = re.compile(r"([^:=]+)[:=](.*)")


def as_typed(text: str) -> Any:
    """YAML or JSON whose numbers stay as they were typed, so that the keyword 3.10 does not become 3.1."""
    source = teamfile.Source(text)

    def restore(value: Any, place: teamfile.Place) -> Any:
        match value:
            case dict():
                return {key: restore(item, (*place, key)) for key, item in value.items()}
            case list():
                return [restore(item, (*place, index)) for index, item in enumerate(value)]
            case int() | float():
                return source.spellings.get(place, json.dumps(value))
        return value

    return restore(source.value, ())


def words(cell: str) -> list[str]:
    """Names or keywords: `a, b`, `a; b`, `a | b`, one a line, or `[a, b]`."""
    separator = next((separator for separator in _SEPARATORS if separator.search(cell.strip())), _SEPARATORS[0])
    return _split(cell, separator)


def lines(cell: str) -> list[str]:
    """Sentences, which have commas of their own: one a line, or `["a", "b"]`."""
    return _split(cell, _SEPARATORS[0])


def pairs(cell: str) -> dict[str, str]:
    """`name: value` or `name=value`, one a line, or `{"name": "value"}`."""
    if isinstance(written := _written(cell, "{}"), dict):
        return written
    found = [_PAIR.fullmatch(line) for line in lines(cell)]
    if not all(found):
        raise ValueError("write one `name: value` on each line")
    return {pair[1].strip(): pair[2].strip() for pair in found if pair}


def show_words(items: list[str]) -> str:
    return _plainest(items, ", ".join(items), words)


def show_lines(items: list[str]) -> str:
    return _plainest(items, "\n".join(items), lines)


def show_pairs(mapping: dict[str, str]) -> str:
    return _plainest(mapping, "\n".join(f"{name}: {value}" for name, value in mapping.items()), pairs)


def _split(cell: str, separator: re.Pattern[str]) -> list[str]:
    if isinstance(written := _written(cell, "[]"), list):
        return written
    return [item.strip() for item in separator.split(cell) if item.strip()]


def _written(cell: str, brackets: str) -> object:
    """The value of a cell that is written in brackets as YAML or JSON; None for any other."""
    cell = cell.strip()
    if cell[:1] + cell[-1:] != brackets:
        return None
    try:
        return as_typed(cell)
    except teamfile.TeamFileError:
        return None


def _plainest(value: object, plain: str, read: Callable[[str], object]) -> str:
    """The plain spelling if it reads back as the same value, and else JSON."""
    try:
        if "\r" not in plain and read(plain) == value:
            return plain
    except ValueError:
        pass
    return json.dumps(value, ensure_ascii=False)
