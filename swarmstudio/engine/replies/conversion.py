"""Values that plainly mean what a schema asks for, such as `"4"` for an integer, turned into that."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from swarmstudio import bounded
from swarmstudio.engine import schemas
from swarmstudio.engine.replies import loose_json, words
from swarmstudio.engine.spec import Schema
from swarmstudio.json_values import as_dict, as_list
from swarmstudio.text import shorten

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_WRAPPERS = {"arguments", "args", "parameters", "params", "properties", "input", "kwargs"}
_MOST_FORMS = 64  # of one schema; a `$ref` may lead back to itself
_MOST_NAMED = 5


@dataclass(frozen=True)
class Converted:
    value: Any
    repair: str = ""  # what was changed, as a clause
    problem: str | None = None  # why it still does not meet the schema


def convert(schema: Schema, value: Any) -> Converted:
    """The value as the schema wants it. A value that meets the schema is never changed into one that does not.

    On an event loop, call it through `bounded.settled`.
    """
    try:
        return schemas.within_budget(_convert, schema, value)
    except bounded.OverBudget as over:
        return Converted(value, problem=schemas.too_costly(over))


def _convert(schema: Schema, value: Any) -> Converted:
    walk = _Conversion(schema)
    changed = walk.value(schema, value, "", schemas.MAX_DEPTH)
    problem = schemas.problem(schema, changed)
    if not walk.changes:
        return Converted(value, problem=problem)
    if problem is not None:
        return Converted(value, problem=schemas.problem(schema, value) and problem)
    more = len(walk.changes) - _MOST_NAMED
    return Converted(changed, "; ".join(walk.changes[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else ""))


def read(schema: Schema, reply: str) -> tuple[str, Converted]:
    """A reply that should be JSON, as strict JSON and as a value."""
    forms = _Conversion(schema).forms(schema)
    try:
        found = loose_json.read(reply, lambda value: any(_resembles(form, value) for form in forms))
    except ValueError as error:
        # A bare word may be a choice, a number or a yes. For free text or a list, it is more likely an excuse.
        word = convert(schema, reply)
        if word.repair and not isinstance(word.value, list | dict):
            return schemas.compact(word.value), word
        return reply, Converted(reply, problem=f"it is not JSON ({error})")
    converted = convert(schema, found.value)
    repair = "; ".join(filter(None, (found.repair, converted.repair)))
    # The next agent, and the person, could not read a script that is written as escapes.
    text = schemas.compact(converted.value) if converted.repair or "\\u" in found.text else found.text
    return text, Converted(converted.value, repair, converted.problem)


def _resembles(form: Schema, value: Any) -> bool:
    """Whether it was meant as an answer in this form, right or wrong, unlike a `[1]` that cites a source."""
    if not _has_type(form, value):
        return False
    declared = _properties(form)
    return not (declared and isinstance(value, dict)) or bool(_keys(declared) & _keys(value))


@dataclass
class _Conversion:
    root: Schema
    changes: list[str] = field(default_factory=list)

    def value(self, schema: Any, value: Any, place: str, depth_left: int) -> Any:
        forms = self.forms(schema)
        if not forms or not depth_left:
            return value
        if not any(_takes(form, value) for form in forms):
            readings = {schemas.compact(each): each for form in forms for each in _readings(form, value)}
            if len(readings) != 1:
                return value
            [(text, reading)] = readings.items()
            at = f" for {place}" if place else ""
            self.changes.append(f"{shorten(schemas.compact(value), 40)}{at} was read as {shorten(text, 40)}")
            value = reading
        fitting = [form for form in forms if _takes(form, value) and not _tagged_otherwise(form, value)]
        if len(fitting) == 1 and isinstance(value, dict):
            return self._object(fitting[0], value, place, depth_left - 1)
        if len(fitting) == 1 and isinstance(value, list):
            return [
                self.value(_item(fitting[0], index), item, f"{place}[{index}]", depth_left - 1)
                for index, item in enumerate(value)
            ]
        return value

    def forms(self, schema: Any) -> list[Schema]:
        """The alternatives that a schema allows, with references followed. Empty if there are too many to tell."""
        forms: list[Schema] = []
        waiting = [schema if isinstance(schema, dict) else {}]
        for _ in range(_MOST_FORMS):
            form = dict(waiting.pop())
            if isinstance(reference := form.pop("$ref", None), str):
                waiting.append(_merged(self._target(reference), form))
            elif parts := as_list(form.pop("allOf", None)):
                waiting.append(_merged(parts[0], form) | ({"allOf": parts[1:]} if parts[1:] else {}))
            elif options := as_list(form.pop("anyOf", None) or form.pop("oneOf", None)):
                waiting += [_merged(form, option) for option in options]
            elif types := as_list(form.get("type")):
                forms += [form | {"type": each} for each in types]
            else:
                forms.append(form)
            if not waiting:
                return forms
        return []

    def _target(self, reference: str) -> Any:
        target: Any = self.root if reference.partition("/")[0] == "#" else None
        for step in reference.split("/")[1:]:
            target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
        return target

    def _object(self, form: Schema, value: dict[str, Any], place: str, depth_left: int) -> dict[str, Any]:
        declared, required = _properties(form), as_list(form.get("required"))
        if declared and not form.get("additionalProperties") and "patternProperties" not in form:
            value = self._renamed(declared, self._unwrapped(declared, value))
        converted = {}
        for key, item in value.items():
            schema = declared.get(key, None if "patternProperties" in form else form.get("additionalProperties"))
            inside = f"{place}.{shorten(key, 40)}".removeprefix(".")
            if key in declared and key not in required and self._stands_for_nothing(schema, item):
                self.changes.append(f"{schemas.compact(item)} for {inside} was read as leaving it out")
            else:
                converted[key] = self.value(schema, item, inside, depth_left)
        return converted

    def _stands_for_nothing(self, schema: Any, item: Any) -> bool:
        if item not in (None, "", "null"):
            return False
        forms = self.forms(schema)
        return bool(forms) and not any(_takes(form, item) for form in forms)

    def _unwrapped(self, declared: Schema, value: dict[str, Any]) -> dict[str, Any]:
        if len(value) == 1:
            [(key, inner)] = value.items()
            wraps = key in _WRAPPERS and words.name_key(key) not in _keys(declared)
            if wraps and isinstance(inner, dict) and _keys(inner) & _keys(declared):
                self.changes.append(f"the values were taken out of “{key}”")
                return inner
        return value

    def _renamed(self, declared: Schema, value: dict[str, Any]) -> dict[str, Any]:
        if value.keys() <= declared.keys():
            return value
        given, wanted = Counter(map(words.name_key, value)), Counter(map(words.name_key, declared))
        names = {key: name for name in declared if given[key := words.name_key(name)] == wanted[key] == 1}
        renamed = {}
        for key, item in value.items():
            name = names.get(words.name_key(key), key)
            renamed[name] = item
            if name != key:
                self.changes.append(f"“{shorten(key, 40)}” was read as {name}")
        return renamed


def _readings(form: Schema, value: Any) -> list[Any]:
    """What a value that the form does not take may have meant."""
    kind = form.get("type")
    if kind in ("array", "object"):
        return _as_container(form, value)
    match value:
        case [only] | {"value": only} if not isinstance(only, list | dict) and _only_wraps(value):
            return [only] if _takes(form, only) else _readings(form, only)
    if choices := _choices(form):
        return words.choice(value, choices)
    reading = _as_scalar(kind, value)
    return [] if reading is None else [reading]


def _only_wraps(value: Any) -> bool:
    return isinstance(value, list) or value.keys() <= {"value", "type", "description"}


def _as_scalar(kind: Any, value: Any) -> Any:
    match kind, value:
        case "integer" | "number", str():
            number = words.number(value)
            if isinstance(number, float) and number.is_integer() and abs(number) < 2**53:
                return int(number)
            return number if kind == "number" or isinstance(number, int) else None
        case "boolean", str() | int():
            return {"0": False, "1": True}.get(str(value), words.truth(str(value)))
        case "string", int() if not isinstance(value, bool):
            return str(value)  # not a fraction, whose spelling is lost: version 1.10 has become 1.1
    return None


def _as_container(form: Schema, value: Any) -> list[Any]:
    if isinstance(value, str):
        with suppress(ValueError):
            held = loose_json.read(value)
            # In a list of texts, `see [1]` is one text.
            if _has_type(form, held.value) and (isinstance(held.value, dict) or value.lstrip()[0] in "[`"):
                return [held.value]
    if form["type"] == "object":
        return value if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) else []
    # `red, blue` may be one item or two.
    unclear = isinstance(value, str) and (value in ("", "null") or not set(value).isdisjoint(",;|\n[，、"))
    return [] if value is None or unclear else [[value]]


def _takes(form: Schema, value: Any) -> bool:
    choices = _choices(form)
    listed = any(each == value and isinstance(each, bool) == isinstance(value, bool) for each in choices)
    return _has_type(form, value) and (listed or not choices)


def _has_type(form: Schema, value: Any) -> bool:
    wanted, actual = form.get("type"), _TYPES.get(type(value), "null")
    if wanted == "integer" and actual == "number":
        return bool(value.is_integer())
    return wanted in (None, actual) or (wanted, actual) == ("number", "integer")


def _tagged_otherwise(form: Schema, value: Any) -> bool:
    """Whether it is another member of a union whose members are told apart by a constant."""
    return isinstance(value, dict) and any(
        isinstance(schema, dict) and "const" in schema and not words.means(value.get(key), schema["const"])
        for key, schema in _properties(form).items()
        if key in value
    )


def _merged(one: Any, other: Any) -> Schema:
    one, other = (part if isinstance(part, dict) else {} for part in (one, other))
    required = as_list(one.get("required")) + as_list(other.get("required"))
    return {**one, **other, "properties": _properties(one) | _properties(other), "required": required}


def _item(form: Schema, index: int) -> Any:
    first = as_list(form.get("prefixItems"))
    return first[index] if index < len(first) else form.get("items")


def _choices(form: Schema) -> list[Any]:
    return [form["const"]] if "const" in form else as_list(form.get("enum"))


def _properties(form: Schema) -> Schema:
    """An MCP server's or a plugin's schema may be of any shape."""
    return as_dict(form.get("properties"))


def _keys(names: dict[str, Any]) -> set[str]:
    return set(map(words.name_key, names))
