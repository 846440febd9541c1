"""Which flow edges a reply goes down."""

from typing import Any

from swarmstudio.engine import schemas
from swarmstudio.engine.replies import loose_json, words
from swarmstudio.engine.spec import Condition, Edge
from swarmstudio.text import shorten

_MISSING = object()


def taken(edges: list[Edge], reply: str) -> list[Edge]:
    return choose(edges, reply)[0]


def choose(edges: list[Edge], reply: str) -> tuple[list[Edge], str]:
    """The edges to take, and a sentence if the reply was not taken as it stood or could not be read."""
    held, remarks = _held([edge.condition for edge in edges if isinstance(edge.condition, Condition)], reply)
    chosen = [
        edge
        for edge in edges
        if edge.condition is None
        or any(edge.condition is condition for condition in held)
        or (edge.condition == "otherwise" and not held)
    ]
    return chosen, "; ".join(dict.fromkeys(filter(None, remarks)))


def holds(condition: Condition, reply: str) -> bool:
    return bool(_held([condition], reply)[0])


def _held(conditions: list[Condition], reply: str) -> tuple[list[Condition], list[str]]:
    """Conditions on one value are judged together, so that a near match gives way to an exact one."""
    held = [each for each in conditions if each.contains is not None and each.contains.casefold() in reply.casefold()]
    remarks = []
    for name in dict.fromkeys(each.field for each in conditions if each.contains is None):
        said, remark = (reply, "") if name is None else _read_field(reply, name)
        remarks.append(remark)
        if said is not _MISSING:
            rivals = [each for each in conditions if each.contains is None and each.field == name]
            meant = [words.spelled(value) for value in words.choice(said, [each.equals for each in rivals])]
            held += [each for each in rivals if words.spelled(each.equals) in meant]
            if meant and words.spelled(said) not in meant:
                remarks.append(f"{shorten(schemas.compact(said), 60)} was read as {shorten(meant[0], 60)}")
    return held, remarks


def _read_field(reply: str, name: str) -> tuple[Any, str]:
    try:
        found = loose_json.read(reply, lambda value: _field(value, name) is not _MISSING)
    except loose_json.Unclear as error:
        return _MISSING, f"its field {name} could not be read, since {error}"
    except ValueError:
        return _MISSING, ""
    value = _field(found.value, name)
    return value, "" if value is _MISSING else found.repair


def _field(value: Any, name: str) -> Any:
    """`a.b` is the key of that name, or else `b` inside `a`. A key may differ in its case and separators."""
    if not isinstance(value, dict):
        return _MISSING
    if name in value:
        return value[name]
    head, dot, rest = name.partition(".")
    if dot:
        return _field(_field(value, head), rest)
    near = [item for key, item in value.items() if words.name_key(key) == words.name_key(name)]
    return near[0] if len(near) == 1 else _MISSING
