"""A document as typed, brought to the one form that the designer and the store expect.

An empty value is a key left out, a name such as `1.10` or `true` is the text that was typed, `approval: yes` is true,
one name is a list of one, and an edge to END is a flow. What cannot be fixed is left for validation to explain.
"""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from swarmstudio.engine import spec
from swarmstudio.engine.teamfile.faults import Place
from swarmstudio.engine.teamfile.shape import GUARD_LISTS, KINDS, SINGLE_PARTS, keys_of, part_of

_TEXT = (str, str | None)
_NAMES = (list[str], list[str] | None)
_SCALARS = (bool, int, int | None, float, float | None)
_NUMBERS = {"format": int, "above": float, "below": float}


def tidy(document: dict[str, Any], spellings: Mapping[Place, str]) -> dict[str, Any]:
    tidied: dict[str, Any] = _Tidier(spellings).part(document, spec.Team, ())
    return tidied


class _Tidier:
    def __init__(self, spellings: Mapping[Place, str]) -> None:
        self.spellings = spellings

    def part(self, value: Any, part: type[spec.Part] | None, place: Place) -> Any:
        if part is None or not isinstance(value, dict):
            return value
        keys = keys_of(part)
        return {
            key: self._key(value, part, (*place, key)) if key in keys else item
            for key, item in value.items()
            if item is not None or key not in keys or self._keeps_null((*place, key))
        }

    def _keeps_null(self, place: Place) -> bool:
        return place[-1] == "equals" or (place[-1] in ("from", "to") and bool(self.spellings.get(place)))

    def _key(self, holder: dict[str, Any], part: type[spec.Part], place: Place) -> Any:
        key = str(place[-1])
        value, wanted = holder[key], keys_of(part)[key]
        if wanted in _TEXT or (key == "equals" and not {"field", "value"} & holder.keys()):
            return self._text(value, place)
        if wanted in _NAMES:
            return self._names(value, place)
        if wanted in _SCALARS or key in _NUMBERS:
            return _scalar(value, _NUMBERS.get(key, wanted))
        if wanted == dict[str, str] and isinstance(value, dict):
            return {name: self._text(item, (*place, name)) for name, item in value.items()}
        return self._parts(key, value, place)

    def _parts(self, key: str, value: Any, place: Place) -> Any:
        if key == "inputs" and isinstance(value, dict):
            return {name: self._input(item, (*place, name)) for name, item in value.items()}
        if key in GUARD_LISTS and isinstance(value, list):
            return [self.part(item, spec.Guard, (*place, index)) for index, item in enumerate(value)]
        if key in KINDS and isinstance(value, dict):
            return {name: self._member(key, item, (*place, name)) for name, item in value.items()}
        if key == "edges" and isinstance(value, list):
            return [self._edge(item, (*place, index)) for index, item in enumerate(value)]
        return self.part(value, SINGLE_PARTS.get(key), place)

    def _input(self, value: Any, place: Place) -> Any:
        return self.part(value, spec.Input, place) if isinstance(value, dict) else self._text(value, place)

    def _edge(self, value: Any, place: Place) -> Any:
        edge = self.part(value, spec.Edge, place)
        if isinstance(edge, dict) and edge.get("to") == spec.END:
            edge.setdefault("kind", "flow")
        return edge

    def _member(self, group: str, member: Any, place: Place) -> Any:
        return {} if member is None else self.part(member, part_of(group, member), place)

    def _names(self, value: Any, place: Place) -> Any:
        if isinstance(value, list):
            return [self._text(item, (*place, index)) for index, item in enumerate(value)]
        return value if isinstance(value, dict) else [self._text(value, place)]

    def _text(self, value: Any, place: Place) -> Any:
        if value is None or isinstance(value, int | float):
            return self.spellings.get(place, "" if value is None else json.dumps(value))
        return value


def _scalar(value: Any, wanted: Any) -> Any:
    try:
        return _adapter(wanted).validate_python(value) if isinstance(value, str) else value
    except ValidationError:
        return value


@cache
def _adapter(wanted: Any) -> TypeAdapter[Any]:
    return TypeAdapter(wanted, config={"allow_inf_nan": False})
