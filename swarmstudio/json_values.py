"""JSON values that anyone may have written, so that no part is assumed to have its shape."""

import hashlib
import json
from typing import Any


def as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def one_or_many(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def json_digest(value: object) -> str:
    """The same whatever the order of keys. Rows store these, so the way that they are made must not change."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
