"""JSON values that anyone may have written, so that no part is assumed to have its shape."""

import hashlib
import json
from collections.abc import Callable, Iterator
from typing import Any

Place = tuple[str | int, ...]  # the keys and indexes that lead to a part


def as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def one_or_many(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def json_digest(value: object) -> str:
    """The same whatever the order of keys. Rows store these, so the way that they are made must not change."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def texts(value: Any, place: Place = ()) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts(item, (*place, key))


def map_texts(value: Any, change: Callable[[Place, str], str], place: Place = ()) -> Any:
    match value:
        case str():
            return change(place, value)
        case dict():
            return {key: map_texts(item, change, (*place, key)) for key, item in value.items()}
        case list():
            return [map_texts(item, change, (*place, key)) for key, item in enumerate(value)]
    return value
