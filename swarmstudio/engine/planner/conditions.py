"""Which flow edges a reply goes down."""

from typing import Any

from swarmstudio.engine import schemas
from swarmstudio.engine.spec import Condition, Edge


def taken(edges: list[Edge], reply: str) -> list[Edge]:
    held = [edge for edge in edges if isinstance(edge.condition, Condition) and holds(edge.condition, reply)]
    return [
        edge for edge in edges if edge.condition is None or edge in held or (edge.condition == "otherwise" and not held)
    ]


def holds(condition: Condition, reply: str) -> bool:
    if condition.contains is not None:
        return condition.contains.casefold() in reply.casefold()
    if condition.field is None:
        return _plain(reply) == _plain(condition.equals)
    try:
        return is_equal(_field(schemas.parse(schemas.bare(reply)), condition.field), condition.equals)
    except (ValueError, KeyError, TypeError):
        return False


def is_equal(found: Any, wanted: Any) -> bool:
    """A yes-or-no field also equals `yes` or `no`, which YAML 1.2 reads as text."""
    if isinstance(found, bool) and _plain(wanted) == ("yes" if found else "no"):
        return True
    return _plain(found) == _plain(wanted)


def _field(value: Any, name: str) -> Any:
    """`a.b` is the key of that name, or else `b` inside `a`."""
    head, dot, rest = name.partition(".")
    return value[name] if name in value or not dot else _field(value[head], rest)


def _plain(value: Any) -> str:
    """So that `Yes` is `yes`, `true` is `"true"` and 4.0 is 4, however YAML or the model spelt them."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return (value if isinstance(value, str) else schemas.compact(value)).strip().casefold()
