"""A plain value that fits a JSON Schema, for the dry run's arguments and replies."""

import math
from typing import Any

from swarmstudio.engine.spec import Schema

_DEEPEST = 8
_MOST_ITEMS = 100
_LONGEST = 10_000
_FORMATS = {
    "date": "2030-01-15",
    "date-time": "2030-01-15T09:00:00Z",
    "time": "09:00:00Z",
    "email": "sample@example.com",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


def sample(schema: Schema) -> Any:
    return _value(schema, schema, "value", 0)


def _value(schema: Any, root: Schema, name: str, depth: int) -> Any:
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return None
    if "const" in schema:
        return schema["const"]
    if given := schema.get("examples") or schema.get("enum"):
        return given[0]
    if schema.get("default") is not None:
        return schema["default"]
    if (simpler := _simplified(schema, root)) is not None:
        return _value(simpler, root, name, depth + 1)
    return _typed(schema, root, name, depth)


def _simplified(schema: Schema, root: Schema) -> Schema | None:
    """The schema with its reference followed or its first alternative taken; None if it has neither."""
    if "$ref" in schema:
        target: Any = root
        for step in schema["$ref"].split("/")[1:]:
            target = target.get(step, {}) if isinstance(target, dict) else {}
        return _merged(schema, "$ref", [target])
    for keyword, count in (("anyOf", 1), ("oneOf", 1), ("allOf", None)):
        if keyword in schema:
            return _merged(schema, keyword, schema[keyword][:count])
    return None


def _merged(schema: Schema, keyword: str, parts: list[Any]) -> Schema:
    merged = {key: value for key, value in schema.items() if key != keyword}
    for part in (part for part in parts if isinstance(part, dict)):
        properties = merged.get("properties", {}) | part.get("properties", {})
        merged |= part | ({"properties": properties} if properties else {})
    return merged


def _typed(schema: Schema, root: Schema, name: str, depth: int) -> Any:
    kind = schema.get("type") or ("object" if "properties" in schema or "required" in schema else "string")
    match kind[0] if isinstance(kind, list) else kind:
        case "object":
            required = schema.get("required", [])
            fields = {key: {} for key in required} | schema.get("properties", {})
            wanted = required if depth > 1 else fields
            return {key: _value(fields[key], root, key, depth + 1) for key in wanted}
        case "array":
            count = min(max(schema.get("minItems", 0), int(depth < 3)), schema.get("maxItems", _MOST_ITEMS))
            leading = schema.get("prefixItems", [])
            items = leading + [schema.get("items", {})] * (min(count, _MOST_ITEMS) - len(leading))
            return [_value(item, root, f"{name} {n}", depth + 1) for n, item in enumerate(items, 1)]
        case "integer" | "number":
            return _number(schema)
        case "boolean":
            return True
        case "null":
            return None
    text = _FORMATS.get(schema.get("format", ""), f"sample {name}")
    return text.ljust(min(schema.get("minLength", 0), _LONGEST), ".")[: schema.get("maxLength")]


def _number(schema: Schema) -> float:
    above: float = schema.get("exclusiveMinimum", -math.inf)
    below: float = schema.get("exclusiveMaximum", math.inf)
    low: float = max(above, schema.get("minimum", above))
    high: float = min(below, schema.get("maximum", below))
    step = schema.get("multipleOf", 1)
    near = math.ceil(min(max(1, low), high) / step) * step
    fitting = (n for n in (near, near + step, near - step) if low <= n <= high and above < n < below)
    return float((low + high) / 2) if (found := next(fitting, None)) is None else found
