"""Plain values from libyaml's events.

PyYAML's own loaders speak YAML 1.1 (`no` is false), let the last of two keys win, and expand aliases without bound.
"""

import copy
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from swarmstudio.engine.spec import MAX_FILE_BYTES
from swarmstudio.engine.teamfile.faults import Place, TeamFileError, refusal
from swarmstudio.text import shorten, storable

MAX_DEPTH = 64
MAX_VALUES = 200_000
TOO_DEEP = f"Lists and mappings are nested more than {MAX_DEPTH} deep."
TOO_MANY = f"The file holds more than {MAX_VALUES:,} values."

_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in {"null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
# With a leading zero it is a code such as 007, and stays text.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,99})|0x[0-9a-fA-F]{1,64}|0o[0-7]{1,64}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]{0,99})(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_CORE = "tag:yaml.org,2002:"
_TYPED_TAGS = {_CORE + name for name in ("int", "float", "bool", "null")}
_KNOWN_TAGS = {None, "!", _CORE + "str", _CORE + "map", _CORE + "seq", *_TYPED_TAGS}
_MERGE = "<<"


def plain_value(text: str) -> str | int | float | bool | None:
    """What an unquoted scalar means in YAML 1.2, kept to what JSON can hold."""
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text, 0)
    if _FLOAT.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return text


@dataclass
class Parsed:
    value: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    spellings: dict[Place, str] = field(default_factory=dict)  # how each number, boolean or null was typed
    repeats: list[TeamFileError] = field(default_factory=list)  # keys given twice, of which the last counts


@dataclass(frozen=True)
class _Anchor:
    value: Any
    values: int
    characters: int
    depth: int


def parse_yaml(text: str) -> Parsed:
    return _Builder(text).document()


class _Builder:
    def __init__(self, text: str) -> None:
        self.events: Iterator[Any] = yaml.parse(text, yaml.CSafeLoader)
        self.parsed = Parsed()
        self.anchors: dict[str, _Anchor] = {}
        self.values = self.characters = self.deepest = 0

    def document(self) -> Parsed:
        for event in self.events:
            if not isinstance(event, yaml.NodeEvent) or getattr(event, "value", None) == "":
                continue
            if self.parsed.value is not None:
                raise _at(event, (), "A second document starts here, after `---`. Keep one to a file.")
            self.parsed.value = self._value(event, ())
        return self.parsed

    def _value(self, event: Any, place: Place) -> Any:
        self.parsed.lines.setdefault(place, _line(event))
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, place)
        if event.tag not in _KNOWN_TAGS:
            raise _at(
                event, place, f"`{shorten(event.tag, 60)}` is read as a YAML tag. If it is text, put it in quotes."
            )
        values, characters, deepest = self.values, self.characters, self.deepest
        self.deepest = 0
        self._count(event, place, 1, len(getattr(event, "value", "")), 0)
        value = self._content(event, place)
        if event.anchor:
            depth = self.deepest - len(place)
            self.anchors[event.anchor] = _Anchor(value, self.values - values, self.characters - characters, depth)
        self.deepest = max(self.deepest, deepest)
        return value

    def _content(self, event: Any, place: Place) -> Any:
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(place)
        if isinstance(event, yaml.SequenceStartEvent):
            items: list[Any] = []
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                items.append(self._value(item, (*place, len(items))))
            return items
        is_plain = event.tag in _TYPED_TAGS or (event.tag is None and not event.style)
        value = plain_value(event.value) if is_plain else event.value
        if isinstance(value, str):
            return storable(value)
        self.parsed.spellings[place] = event.value
        return value

    def _mapping(self, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        typed: dict[str, int] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise _at(event, place, "A key must be text. If this is text that starts with {, put it in quotes.")
            key = storable(event.value)
            if key in typed:
                message = f"`{shorten(key, 60)}` is given twice; the first is on line {typed[key]}."
                self.parsed.repeats.append(_at(event, place, message))
            typed[key] = self.parsed.lines[*place, key] = _line(event)
            self.characters += len(key)
            value = self._value(next(self.events), (*place, key))
            if key == _MERGE and not event.style:
                mapping = _merged(value, event, place) | mapping
            else:
                mapping[key] = value
        return mapping

    def _alias(self, event: Any, place: Place) -> Any:
        if (anchor := self.anchors.get(event.anchor)) is None:
            name = shorten(event.anchor, 60)
            raise _at(event, place, f"`*{name}` refers to no earlier `&{name}`. If it is text, put it in quotes.")
        self._count(event, place, anchor.values, anchor.characters, anchor.depth)
        return copy.deepcopy(anchor.value)

    def _count(self, event: Any, place: Place, values: int, characters: int, depth: int) -> None:
        self.values += values
        self.characters += characters
        self.deepest = max(self.deepest, len(place) + depth)
        if self.deepest > MAX_DEPTH:
            raise _at(event, (), TOO_DEEP)
        if self.values > MAX_VALUES or self.characters > MAX_FILE_BYTES:
            limits = f"{MAX_FILE_BYTES // 10**6} MB or {MAX_VALUES:,} values"
            raise _at(event, (), f"Its aliases expand the file to more than {limits}." if self.anchors else TOO_MANY)


def _merged(value: Any, event: Any, place: Place) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for source in value if isinstance(value, list) else [value]:
        if not isinstance(source, dict):
            raise _at(event, place, "`<<` merges a mapping, or a list of mappings.")
        merged |= {key: item for key, item in source.items() if key not in merged}
    return merged


def _at(event: Any, place: Place, message: str) -> TeamFileError:
    return refusal(message, place, _line(event))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
