"""Python's comparisons, and its operations on lists and mappings, as far as their operands are known."""

import ast
from typing import Any

from designer.importers.python.values import ConfigEntry, Instance, Made, Unknown

MAX_LOOP = 50
UNREAD = "…"  # a mapping's key for the entries that only running the program would give
CHANGING = ("append", "extend", "insert", "remove", "pop", "sort", "reverse", "clear", "update", "setdefault")


def is_scalar(value: Any) -> bool:
    return value is None or isinstance(value, str | int | float)


def truth(value: Any) -> bool | None:
    return bool(value) if is_scalar(value) or isinstance(value, Made | Instance) else None


def compare(left: Any, operator: ast.cmpop, right: Any) -> bool | Unknown:
    match operator:
        case ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot() if truth(left) is not None and is_scalar(right):
            return bool(left == right) == isinstance(operator, ast.Eq | ast.Is)
        case ast.In() | ast.NotIn() if is_scalar(left) and (items := members(right)) and all(map(is_scalar, items)):
            return (left in items) == isinstance(operator, ast.In)
    return Unknown("")


def entries(holder: Any) -> dict[str, Any] | None:
    if isinstance(holder, ConfigEntry) and holder.value is not None:
        found = holder.value.items()
        return {key: ConfigEntry(key, item, True) if isinstance(item, dict) else item for key, item in found}
    return holder if isinstance(holder, dict) else None


def attribute(made: Made, name: str) -> Any:
    """What it was given under that name. An agent or a task always has a list of tools, which the Python may add to."""
    config = entries(made.keywords.get("config", {}))
    if name == "tools" and made.kind.endswith(("Agent", "Task")) and config is not None:
        made.keywords.setdefault(name, list(listed) if isinstance(listed := config.get(name), list) else [])
    return made.keywords.get(name, Unknown(name))


def members(holder: Any) -> list[Any] | None:
    """What a loop over it would be given, if all of that is known."""
    mapping = entries(holder)
    items = holder if mapping is None else list(mapping)
    if not isinstance(items, list) or len(items) > MAX_LOOP:
        return None
    return None if any(isinstance(item, Unknown) or item == UNREAD for item in items) else list(items)


def read_mapping(mapping: dict[str, Any], method: str, arguments: list[Any]) -> Any:
    match method, arguments:
        case "get", [str(key), *default] if key in mapping or UNREAD not in mapping:
            return mapping.get(key, default[0] if default else None)
        case "values", []:
            return list(mapping.values())
        case "keys", [] if UNREAD not in mapping:
            return list(mapping)
        case "items", [] if UNREAD not in mapping:
            return [list(pair) for pair in mapping.items()]
        case "copy", []:
            return dict(mapping)
    return Unknown("")


def change(holder: list[Any] | dict[str, Any], method: str, arguments: list[Any]) -> None:
    match holder, method, arguments:
        case list(items), "append", [item]:
            items.append(item)
        case list(items), "extend", [more]:
            items += more if isinstance(more, list) else [more]
        case list(items), "insert", [int(index), item]:
            items.insert(index, item)
        case dict(mapping), "update", [dict(more)]:
            mapping.update(more)
        case _:
            mark_unread(holder)


def store(holder: Any, key: Any, value: Any) -> None:
    if isinstance(holder, dict) and isinstance(key, str):
        holder[key] = value
        if isinstance(value, Made) and value.kind == "Agent" and key != "agent":
            value.name = key  # better than that of a function that makes them all
    else:
        mark_unread(holder)


def mark_unread(holder: Any) -> None:
    if isinstance(holder, list):
        holder.append(Unknown(""))
    elif isinstance(holder, dict):
        holder[UNREAD] = Unknown("")


def copied(names: dict[str, Any]) -> dict[str, Any]:
    """With lists and mappings of their own, which later changes do not reach."""
    return {name: value.copy() if isinstance(value, list | dict) else value for name, value in names.items()}
