"""The JSON Schemas in a team can be used."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from swarmstudio import bounded
from swarmstudio.engine import schemas
from swarmstudio.engine.lint.problems import Problem, error
from swarmstudio.engine.lint.scope import CheckedTeam
from swarmstudio.engine.spec import Schema
from swarmstudio.engine.teamfile import Place
from swarmstudio.text import shorten


def schemas_are_valid(scope: CheckedTeam) -> Iterator[Problem]:
    for place, schema in _schemas(scope):
        if fault := fault_of(schema):
            yield error("bad_schema", fault, place)
        elif place[-1] != "output_schema" and schema.get("type", "object") != "object":
            yield error("bad_schema", "This schema must have `type: object`, with the fields as `properties`.", place)


def _schemas(scope: CheckedTeam) -> Iterator[tuple[Place, Schema]]:
    for name, tool in scope.team.tools.items():
        yield scope.at("tools", name, "parameters"), tool.parameters
    for name, agent in scope.agents.items():
        if agent.output_schema is not None:
            yield scope.at("nodes", name, "output_schema"), agent.output_schema
    for place, edge in scope.edges():
        if edge.context is not None:
            yield (*place, "context"), edge.context


def fault_of(schema: Schema) -> str | None:
    return _fault(json.dumps(schema))


@lru_cache(maxsize=256)  # checking a schema takes milliseconds, and a draft is checked at every pause in typing
def _fault(text: str) -> str | None:
    schema = json.loads(text)
    if schemas.is_small(schema):
        return _fault_in(schema)
    try:
        return bounded.run(schemas.BUDGET, _fault_in, schema)
    except bounded.OverBudget as over:
        return f"Checking this schema {over}. Make it smaller."


def _fault_in(schema: Schema) -> str | None:
    dialect = schema.get("$schema", "")
    if not isinstance(dialect, str) or "draft-03" in dialect:
        return "`$schema` must name draft 4 of JSON Schema or a later one."
    if problem := schemas.schema_problem(schema):
        return f"This is not a valid JSON Schema: {problem}."
    for reference in dict.fromkeys(_references(schema)):
        if not reference.startswith("#"):
            return f"`{shorten(reference, 80)}` is outside this schema, and nothing is fetched. Put it under `$defs`."
        if not _resolves(schema, reference):
            return f"`{shorten(reference, 80)}` refers to no schema."
    return None


def _references(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (value[key] for key in ("$ref", "$dynamicRef") if isinstance(value.get(key), str))
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _references(item)


def _resolves(schema: Schema, reference: str) -> bool:
    try:
        target = Registry().resolver_with_root(DRAFT202012.create_resource(schema)).lookup(reference).contents
    except (Unresolvable, TypeError, ValueError):
        return False
    return isinstance(target, bool) or (isinstance(target, dict) and schemas.schema_problem(target) is None)
