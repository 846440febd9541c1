"""Pydantic's errors, in the words of the team file."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from swarmstudio.engine import spec
from swarmstudio.engine.teamfile.faults import Fault, Place, closest
from swarmstudio.engine.teamfile.shape import GUARD_LISTS, KINDS, SINGLE_PARTS, keys_of
from swarmstudio.text import shorten

_MOST_EXPLAINED = 100
# What other frameworks call our keys.
_SYNONYMS = {
    "agents": "nodes",
    "instructions": "prompt",
    "system_prompt": "prompt",
    "system_message": "prompt",
    "llm": "model",
    "source": "from",
    "target": "to",
    "condition": "if",
    "type": "kind",
    "entry_point": "entry",
    "start": "entry",
    "max_turns": "max_iterations",
}
_WANTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "list_type": "a list",
    "tuple_type": "a position, [x, y]",
    "dict_type": "a mapping of names to values",
    "model_type": "a mapping of keys to values",
    "model_attributes_type": "a mapping of keys to values",
}
_TESTS = (
    "Write {contains: TEXT}, {equals: TEXT}, {field: NAME, equals: VALUE} or "
    '{value: "{PLACEHOLDER}", equals: VALUE}. The tests are equals, contains, one_of, above and below.'
)
_FORMS = {
    "if": f"{_TESTS} Or write otherwise, or failed.",
    "pass_if": _TESTS,
    "each": 'Write a list, or one placeholder in quotes, such as "{last.questions}".',
    "output": "Write last, document, conversation or {node: NAME}.",
    "format": f"This version of Swarm Studio reads format {spec.FORMAT} only.",
    "method": "The method is GET, HEAD, POST, PUT, PATCH or DELETE.",
}


def explain(error: ValidationError) -> list[Fault]:
    faults = list(dict.fromkeys(_faults(error)))
    meant = {(*fault.place[:-1], fault.meant) for fault in faults if fault.meant}
    return [fault for fault in faults if fault.place not in meant or not fault.message.endswith("is missing.")]


def _faults(error: ValidationError) -> Iterator[Fault]:
    for details in error.errors(include_url=False)[:_MOST_EXPLAINED]:
        place, part = _follow(details["loc"])
        if _is_other_form_of_input(details):
            continue
        if details["type"] == "extra_forbidden" and place[-1] == details["loc"][-1]:
            yield _unknown_key(place, part)
        elif details["type"] in ("node_kind", "union_tag_invalid", "union_tag_not_found"):
            yield _unknown_kind(place, details["input"])
        else:
            form = _FORMS.get(str(place[-1])) if place and place[-1] in keys_of(part) else None
            yield Fault(form or _cause(details, place), place)


def _is_other_form_of_input(details: ErrorDetails) -> bool:
    """An input is text or a mapping. Only the faults of the form that was written are reported."""
    match details["loc"]:
        case (*_, "inputs", _, "str"):
            return isinstance(details["input"], dict)
        case (*_, "inputs", _, "Input"):
            return not isinstance(details["input"], dict)
    return False


def _follow(location: Place) -> tuple[Place, type[spec.Part]]:
    """The place in the document, without the steps that name a union's member, and the part that holds it."""
    part: type[spec.Part] = spec.Team
    place: Place = ()
    while True:
        match location:
            case (str(group), name, str(kind), *rest) if group in KINDS and issubclass(part, spec.TeamBase):
                part, place = KINDS[group][kind], (*place, group, name)
            case ("edges", index, *rest) if rest and "edges" in keys_of(part):
                part, place = spec.Edge, (*place, "edges", index)
            case (str(key), index, *rest) if rest and key in GUARD_LISTS:
                part, place = spec.Guard, (*place, key, index)
            case ("inputs", name, _, *rest):
                part, place = spec.Input, (*place, "inputs", name)
            case ("settings" | "limits" as key, *rest) if rest:
                part, place = SINGLE_PARTS[str(key)], (*place, key)
            case ("if" | "pass_if" | "each" | "output" as key, _, *_):
                return (*place, key), part
            case _:
                return (*place, *location), part
        location = tuple(rest)


def _unknown_key(place: Place, part: type[spec.Part]) -> Fault:
    key, keys = str(place[-1]), keys_of(part)
    message = f"`{shorten(key, 60)}` is not a key here."
    if home := _home(key, part):
        return Fault(f"{message} {home}", place, unknown_key=True)
    meant = _SYNONYMS[key] if _SYNONYMS.get(key) in keys else closest(key, keys)
    advice = f"Did you mean `{meant}`?" if meant else f"The keys are {', '.join(keys)}."
    if part is spec.Edge and " " in key:
        advice = "Inside { }, put quotes around text that holds a comma."
    return Fault(f"{message} {advice}", place, unknown_key=True, meant=meant)


def _home(key: str, part: type[spec.Part]) -> str | None:
    """Where a key that is real, but misplaced, belongs."""
    for holder in ("limits", "settings"):
        if holder in keys_of(part) and key in keys_of(SINGLE_PARTS[holder]):
            return f"It belongs under `{holder}`."
    if part is spec.Agent and key in ("handoffs", "edges"):
        return "An agent's handoffs are listed in its team's `edges`."
    if part is spec.Agent:
        kinds = (kind for kind, other in KINDS["nodes"].items() if key in keys_of(other).keys() - {"name", "tool"})
        return next((f"It belongs to a node with `kind: {kind}`." for kind in kinds), None)
    return None


def _unknown_kind(place: Place, member: Any) -> Fault:
    kinds = KINDS[str(place[-2])]
    if not isinstance(member, dict):
        return Fault(f"This must be a mapping of keys such as `description`, not {_describe(member)}.", place)
    meant = closest(str(member.get("kind", "")), kinds)
    advice = f" Did you mean `{meant}`?" if meant else ""
    return Fault(f"`kind` must be one of {', '.join(kinds)}.{advice}", (*place, "kind"))


def _cause(details: ErrorDetails, place: Place) -> str:
    kind, value = details["type"], details["input"]
    if "layout" in place[-3:-1] and kind in ("missing", "too_long"):
        return "A position is [x, y]."
    if kind == "missing":
        return f"`{place[-1]}` is missing."
    if kind in ("too_short", "string_too_short"):
        return "A team needs at least one node." if place[-1] == "nodes" else "This cannot be empty."
    if kind in _WANTED:
        quote = " Put quotes around text that starts with a bracket or holds `: `." if kind == "string_type" else ""
        return f"This must be {_WANTED[kind]}, not {_describe(value)}.{quote}"
    return f"{details['msg'].replace('Input should', 'This must')}, not {_describe(value)}."


def _describe(value: Any) -> str:
    match value:
        case dict():
            return "a mapping"
        case list():
            return "a list"
        case None:
            return "nothing"
    return f"`{shorten(str(value), 40)}`"
