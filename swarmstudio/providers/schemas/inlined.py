"""A tool's parameters for Ollama, which reads a few keywords and drops the others without a word."""

from dataclasses import replace
from typing import Any

from swarmstudio.engine import schemas
from swarmstudio.engine.ports import Offer
from swarmstudio.engine.spec import Schema
from swarmstudio.providers.schemas.plain import DEEPEST, References, sound

_KEPT = ("type", "description", "enum", "required", "properties", "items", "anyOf")
_NOT_FOR_THE_MODEL = ("$ref", "$defs", "definitions", "$schema", "$id", "title")


def inlined(offer: Offer) -> Offer:
    """References are put in place, and what Ollama has no keyword for is told in the description beside it."""
    parameters = _inlined(offer.parameters, References(offer.parameters), 2 * DEEPEST)
    # At the root it reads neither a description nor alternatives.
    root = {key: parameters.pop(key) for key in ("description", "anyOf") if key in parameters}
    told = [offer.description, root.get("description")]
    told += [f"Its arguments must meet one of: {schemas.compact(root['anyOf'])}"] if "anyOf" in root else []
    return replace(offer, parameters=parameters, description="\n".join(filter(None, told)))


def _inlined(given: Any, references: References, depth: int) -> Schema:
    schema = _opened(given, references)
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if "oneOf" in schema and "anyOf" not in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if depth == 0:
        return {key: schema[key] for key in ("type", "description") if key in schema}
    made = {key: value for key, value in schema.items() if key in _KEPT}
    if "properties" in made:
        made["properties"] = {name: _inlined(each, references, depth - 1) for name, each in made["properties"].items()}
    if "anyOf" in made:
        made["anyOf"] = [_inlined(each, references, depth - 1) for each in made["anyOf"]]
    if isinstance(made.get("items"), dict):
        made["items"] = _inlined(made["items"], references, depth - 1)
    rest = {key: value for key, value in schema.items() if key not in _KEPT + _NOT_FOR_THE_MODEL}
    if isinstance(rest.get("additionalProperties"), bool):
        del rest["additionalProperties"]
    if rest:
        made["description"] = f"{made.get('description', '')} {schemas.compact(rest)}".lstrip()
    return made


def _opened(given: Any, references: References) -> Schema:
    """With what it refers to, and the parts of its `allOf`, merged in."""
    schema = sound(given)
    parts = [references.follow(schema.pop("$ref"))] if "$ref" in schema else []
    opened: Schema = {}
    for part in (*(_opened(each, references) for each in (*parts, *schema.pop("allOf", ()))), schema):
        both = {key: opened[key] for key in ("properties", "required") if key in opened and key in part}
        opened |= part
        if "properties" in both:
            opened["properties"] = both["properties"] | part["properties"]
        if "required" in both:
            opened["required"] = both["required"] + [name for name in part["required"] if name not in both["required"]]
    return opened
