"""JSON from models, and checking it against a JSON Schema."""

import json
import re
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from pydantic_core import from_json, to_json
from referencing import Registry
from referencing.exceptions import Unresolvable

from swarmstudio import bounded
from swarmstudio.engine.spec import Schema
from swarmstudio.text import shorten, storable

T = TypeVar("T")

MAX_DEPTH = 50
BUDGET = bounded.Budget(seconds=2)
TOO_COSTLY = "checking it"  # how the problem begins when the budget was not enough
_QUICK_STEPS = 2000
_QUICK_SCHEMA_PARTS = 100
_UNBOUNDED = re.compile(rb'"(?:pattern|patternProperties|uniqueItems|unevaluated\w+|\$ref|\$\w+Ref)":')


def problem(schema: Schema, value: Any) -> str | None:
    """Why the value does not meet the schema. On an event loop, call it through `bounded.settled`."""
    try:
        return within_budget(_problem, schema, value)
    except bounded.OverBudget as over:
        return too_costly(over)


def within_budget(function: Callable[[Schema, Any], T], schema: Schema, value: Any) -> T:
    """Calls a function whose work is at most each part of the schema against each part of the value, as a check's is.

    What is sure to take a few milliseconds runs in place, and the rest in another process. Raises OverBudget.
    """
    rules = _as_json(schema)
    if _UNBOUNDED.search(rules) or _parts(rules) * _parts(_as_json(value)) > _QUICK_STEPS:
        return bounded.run(BUDGET, function, schema, value)
    return function(schema, value)


def _as_json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), default=str).encode()


def _parts(text: bytes) -> int:
    return 1 + text.count(b",") + text.count(b"{") + text.count(b"[") + len(text) // 1000


def too_costly(over: bounded.OverBudget) -> str:
    return f"{TOO_COSTLY} {over}; the schema needs a simpler `pattern`, or the value must be smaller"


def _problem(schema: Schema, value: Any) -> str | None:
    """The empty registry keeps a `$ref` from fetching anything."""
    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        error = best_match(validator.iter_errors(value))
    except (Unresolvable, RecursionError) as fault:
        return f"the schema has a $ref that cannot be followed ({shorten(str(fault), 200)})"
    except Exception:
        # Lint refuses such a schema in a team file. An MCP server or a plugin that offers one checks for itself.
        if _schema_problem(schema):
            return None
        raise
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    return shorten(f"{place}: {error.message}" if place else error.message, 500)


def schema_problem(schema: Schema) -> str | None:
    """Why this is no JSON Schema."""
    if is_small(schema):
        return _schema_problem(schema)
    try:
        return bounded.run(BUDGET, _schema_problem, schema)
    except bounded.OverBudget as over:
        return f"checking it {over}; make it smaller"


def is_small(schema: Schema) -> bool:
    """Whether checking the schema itself is sure to be quick. Even compiling a pattern may not be."""
    rules = _as_json(schema)
    return _parts(rules) <= _QUICK_SCHEMA_PARTS and b'"pattern' not in rules


def _schema_problem(schema: Schema) -> str | None:
    try:
        validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        return shorten(f"{'.'.join(map(str, error.absolute_path))}: {error.message}".removeprefix(": "), 500)
    return None


def parse(text: str) -> Any:
    """Strict JSON that an event can hold. Raises ValueError."""
    value = from_json(storable(text), allow_inf_nan=False)
    _check(value, MAX_DEPTH)
    return value


def compact(value: Any) -> str:
    return to_json(value).decode()


def _check(value: Any, depth_left: int) -> None:
    if isinstance(value, dict | list):
        if not depth_left:
            raise ValueError(f"nested more than {MAX_DEPTH} deep")
        for item in value.values() if isinstance(value, dict) else value:
            _check(item, depth_left - 1)
    elif isinstance(value, int | float) and abs(value) > sys.float_info.max:
        # 1e999 is read as infinity, which is no JSON when it is written again.
        raise ValueError("a number is too large")
