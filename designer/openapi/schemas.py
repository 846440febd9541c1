"""An API's schemas as small, self-contained JSON Schemas. A model is sent them with every call."""

import json
import math
from collections import deque
from typing import Any

from designer.openapi.document import ApiDocument, as_str
from swarmstudio.engine.spec import Schema
from swarmstudio.json_values import as_dict, as_list
from swarmstudio.text import shorten

LONGEST_DESCRIPTION = 300
_MOST_PARTS = 40  # of one parameter; what lies deeper is left for the API to check
_MOST_MERGED = 100
_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_BOUNDS = ("minimum", "maximum")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")


def flattened(document: ApiDocument, schema: Any) -> Schema:
    """With its `$ref` followed and its `allOf` merged, and without the properties that only a response has."""
    merged: Schema = {}
    properties: Schema = {}
    required: list[Any] = []
    waiting = deque([schema])
    for _ in range(_MOST_MERGED):
        part = document.resolve(waiting.popleft())
        merged, properties = part | merged, as_dict(part.get("properties")) | properties
        required += as_list(part.get("required"))
        waiting += as_list(part.get("allOf"))
        if not waiting:
            break
    properties = {name: part for name, part in properties.items() if not document.resolve(part).get("readOnly")}
    return merged | {"properties": properties, "required": [name for name in properties if name in required]}


def simplified(document: ApiDocument, schema: Any) -> Schema:
    """Breadth first, so that in a large or recursive schema it is the depths that are left out."""
    result: Schema = {}
    waiting: deque[tuple[Any, Schema, tuple[str, ...]]] = deque([(schema, result, ())])
    parts = 1
    while waiting:
        source, target, inside = waiting.popleft()
        flat, reference = flattened(document, source), as_str(as_dict(source).get("$ref"))
        target |= _own_keywords(flat)
        options = as_list(flat.get("anyOf") or flat.get("oneOf"))
        count = len(flat["properties"]) + len(options) + ("items" in flat)
        if (reference and reference in inside) or (parts > 1 and parts + count > _MOST_PARTS):
            continue
        parts += count
        children = [
            (part, target.setdefault("properties", {}).setdefault(name, {}))
            for name, part in flat["properties"].items()
        ]
        if options:
            target["anyOf"] = [{} for _ in options]
            children += zip(options, target["anyOf"], strict=True)
        if "items" in flat:
            children.append((flat["items"], target["items"]))
        if flat["required"]:
            target["required"] = flat["required"]
        waiting += [(part, into, (*inside, reference)) for part, into in children]
    return result


def _own_keywords(flat: Schema) -> Schema:
    types = [name for name in _TYPES if name in (as_list(flat.get("type")) or [flat.get("type")])]
    types = types or (["object"] if flat["properties"] else ["array"] if "items" in flat else [])
    if flat.get("nullable") is True and types and "null" not in types:
        types.append("null")
    kept: Schema = {"type": types if len(types) > 1 else types[0]} if types else {}
    if description := as_str(flat.get("description")):
        kept["description"] = shorten(description, LONGEST_DESCRIPTION)
    if form := as_str(flat.get("format")):
        kept["format"] = form
    if choices := [flat["const"]] if "const" in flat else as_list(flat.get("enum")):
        # A document may leave the quotes off 2024 or true, whatever the type says.
        is_text = "string" in types and set(types) <= {"string", "null"}
        kept["enum"] = [json.dumps(each) if is_text and isinstance(each, int | float) else each for each in choices]
    if "array" in types or "items" in flat:
        kept["items"] = {}
    kept |= {key: flat[key] for key in _BOUNDS if type(flat.get(key)) in (int, float) and abs(flat[key]) < math.inf}
    return kept | {key: flat[key] for key in _COUNTS if type(flat.get(key)) is int and flat[key] >= 0}
