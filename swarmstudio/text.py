"""Text as it enters a run: made safe to store, filled in, and measured."""

import json
import re
from collections.abc import Mapping
from typing import Any

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def storable(text: str) -> str:
    """Replace what PostgreSQL or UTF-8 cannot hold: NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def storable_value(value: Any) -> Any:
    """`storable`, for every string inside a JSON value."""
    match value:
        case str():
            return storable(value)
        case dict():
            return {storable_value(key): storable_value(item) for key, item in value.items()}
        case list() | tuple():
            return [storable_value(item) for item in value]
    return value


def fit_for_xml(text: str) -> str:
    """Replace what XML cannot hold, even escaped."""
    return _NOT_XML.sub("\ufffd", text)


def fill(template: str, values: Mapping[str, str]) -> str:
    """Fill in `{name}` in one pass, so that a value is never itself filled. Other braces stay as typed."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)


def placeholders_in(template: str) -> list[str]:
    """The names between its braces, each once."""
    return list(dict.fromkeys(_PLACEHOLDER.findall(template)))


def lone_placeholder(template: str) -> str | None:
    """The placeholder's name, if the template is one placeholder and nothing else."""
    return found[1] if (found := _PLACEHOLDER.fullmatch(template)) else None


def as_text(value: object) -> str:
    """A JSON value, as it is filled into a text."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def estimate_tokens(text: str) -> int:
    """A token count for when the provider gives none. Bytes, not characters, so that Chinese is not undercounted."""
    return -(-len(text.encode(errors="replace")) * 2 // 7)


def letters_of(text: str) -> str:
    """Equal for two messages that differ only in letter case, spacing or punctuation."""
    return "".join(filter(str.isalnum, text.casefold())) or text.strip()


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
