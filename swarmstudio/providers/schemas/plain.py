"""A tool's parameters in the few keywords that every provider takes, for one that has refused them whole.

Gemini takes a part of JSON Schema, and OpenAI wants `items` in each array. Calls are still checked against the whole.
"""

from dataclasses import replace
from typing import Any

from swarmstudio.engine import schemas
from swarmstudio.engine.ports import Offer
from swarmstudio.engine.spec import Schema

# References may form a loop, or double at each level.
_MOST_REFERENCES = 50
DEEPEST = 6
# An MCP server's schema need not be a valid one.
_SHAPES: dict[str, type | tuple[type, ...]] = {
    "type": (str, list),
    **dict.fromkeys(("description", "$ref"), str),
    **dict.fromkeys(("properties", "$defs", "definitions"), dict),
    **dict.fromkeys(("enum", "required", "allOf", "anyOf", "oneOf"), list),
}


def simplified(offer: Offer) -> Offer:
    """What is left out of the parameters is told in the description."""
    parameters = plain(offer.parameters)
    if parameters == offer.parameters:
        return offer
    told = f"{offer.description}\nIts arguments must meet this JSON Schema: {schemas.compact(offer.parameters)}"
    return replace(offer, parameters=parameters, description=told.lstrip())


def plain(parameters: Schema) -> Schema:
    return {"properties": {}} | _Walk(parameters).plain(parameters | {"type": "object"}, DEEPEST)


class References:
    """Follows a schema's references, until there have been too many."""

    def __init__(self, root: Schema) -> None:
        named = sound(root)
        self._defined = {"#": root} | {
            f"#/{key}/{name}": each for key in ("$defs", "definitions") for name, each in named.get(key, {}).items()
        }
        self._left = _MOST_REFERENCES

    def follow(self, reference: str) -> Any:
        self._left -= 1
        return self._defined.get(reference) if self._left >= 0 else None


class _Walk:
    def __init__(self, root: Schema) -> None:
        self._references = References(root)

    def plain(self, given: Any, depth: int) -> Schema:
        schema = self._opened(given)
        kind = _type_of(schema)
        made: Schema = {"type": kind}
        if description := schema.get("description"):
            made["description"] = description
        if kind == "string" and (
            choices := [each for each in schema.get("enum", ()) if isinstance(each, str) and each]
        ):
            made["enum"] = choices
        if kind == "array":
            made["items"] = self.plain(schema.get("items") if depth > 0 else None, depth - 1)
        if kind == "object" and depth > 0 and (properties := schema.get("properties")):
            made["properties"] = {name: self.plain(each, depth - 1) for name, each in properties.items()}
            if required := [name for name in properties if name in schema.get("required", ())]:
                made["required"] = required
        return made

    def _opened(self, part: Any) -> Schema:
        """With what it refers to, or its first alternative, in place."""
        given = sound(part)
        if "$ref" in given and (target := self._references.follow(given["$ref"])) is not None:
            return self._opened(target) | given
        alternatives = [each for key in ("allOf", "anyOf", "oneOf") for each in given.get(key, ())]
        first = next((each for each in alternatives if each != {"type": "null"}), None)
        return given if first is None or "properties" in given else self._opened(first) | given


def sound(given: Any) -> Schema:
    pairs = given.items() if isinstance(given, dict) else ()
    return {key: value for key, value in pairs if isinstance(value, _SHAPES.get(key, object))}


def _type_of(schema: Schema) -> str:
    named = schema.get("type", [])
    kinds = [kind for kind in ([named] if isinstance(named, str) else named) if kind != "null"]
    example = next(iter(schema.get("enum", ())), schema.get("const", schema.get("properties")))
    by_example = {bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
    return str(kinds[0]) if kinds else by_example.get(type(example), "string")
