"""Schemas that a provider can enforce while the model writes. Each takes a part of JSON Schema, with closed objects."""

from dataclasses import dataclass
from typing import Any

from swarmstudio.engine.spec import Schema

_DEEPEST = 10
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_SHARED = frozenset(
    {"type", "title", "description", "enum", "const", "anyOf", "$ref", "$defs", "format"}
    | {"properties", "required", "additionalProperties", "items"}
)
_BOUNDS = frozenset(
    {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {"minLength", "maxLength", "pattern", "minItems", "maxItems"}
)


@dataclass(frozen=True)
class StrictRules:
    keywords: frozenset[str]
    ignored: frozenset[str]  # may be left out: the prompt has the whole schema, and the reply is checked against it
    optional_properties: bool
    tools: bool  # whether tools are sent strict too
    only_strict: bool  # it takes no schema for a reply that it cannot enforce


OPENAI_RULES = StrictRules(
    _SHARED | _BOUNDS, frozenset({"$schema"}), optional_properties=False, tools=True, only_strict=False
)
# It takes only 20 strict tools, and compiles each set of them before the first call.
ANTHROPIC_RULES = StrictRules(
    _SHARED | {"default"}, _BOUNDS | {"$schema"}, optional_properties=True, tools=False, only_strict=True
)


class _DoesNotQualify(Exception):
    pass


def strict(schema: Schema, rules: StrictRules) -> Schema | None:
    """The schema with its objects closed; None if enforcing it would take from the model anything that it names."""
    try:
        return _closed(schema, rules, _DEEPEST) if schema.get("type") == "object" and "anyOf" not in schema else None
    except (_DoesNotQualify, TypeError, AttributeError):  # an MCP server's schema need not be a valid one
        return None


def _closed(given: Any, rules: StrictRules, depth: int) -> Schema:
    schema = {key: value for key, value in given.items() if key not in rules.ignored}
    if depth == 0 or not _has_known_form(schema, rules):
        raise _DoesNotQualify
    kinds = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    for key in ("properties", "$defs"):
        if key in schema:
            schema[key] = {name: _closed(each, rules, depth - 1) for name, each in schema[key].items()}
    if "anyOf" in schema:
        schema["anyOf"] = [_closed(each, rules, depth - 1) for each in schema["anyOf"]]
    if "array" in kinds:
        schema["items"] = _closed(schema.get("items"), rules, depth - 1)
    if "object" in kinds:
        names, required = set(schema.get("properties", ())), set(schema.get("required", ()))
        # An object that lists no properties stands for any object, and closing it would leave only {}.
        is_open = schema.get("additionalProperties", not names) is not False
        if is_open or required - names or (names - required and not rules.optional_properties):
            raise _DoesNotQualify
        schema = schema | {key: schema.get(key, empty) for key, empty in (("properties", {}), ("required", []))}
        schema["additionalProperties"] = False
    return schema


def _has_known_form(schema: Schema, rules: StrictRules) -> bool:
    if "$ref" in schema:
        return len(schema) == 1 and str(schema["$ref"]).startswith("#")
    is_typed = ("type" in schema) != ("anyOf" in schema)
    return is_typed and schema.keys() <= rules.keywords and schema.get("format", "date") in _FORMATS
