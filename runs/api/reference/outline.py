"""The OpenAPI document, arranged for reading."""

from dataclasses import dataclass

from swarmstudio.engine.events import Json


@dataclass(frozen=True)
class Property:
    name: str
    type: str
    shape: str  # the named shape that the type mentions, if any
    required: bool = False
    description: str = ""


@dataclass(frozen=True)
class DocumentedRoute:
    method: str
    path: str
    summary: str
    description: str
    takes: list[Property]
    gives: list[Property]


def groups(document: Json) -> dict[str, list[DocumentedRoute]]:
    found: dict[str, list[DocumentedRoute]] = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            found.setdefault(operation["tags"][0], []).append(_route(document, method, path, operation))
    return found


def shapes(document: Json) -> dict[str, list[Property]]:
    return {name: _fields(schema) for name, schema in sorted(document["components"]["schemas"].items())}


def _route(document: Json, method: str, path: str, operation: Json) -> DocumentedRoute:
    takes = [
        _entry(f"{given['name']} ({given['in']})", given["schema"], given.get("required", False))
        for given in operation.get("parameters", [])
        if given["in"] != "path"
    ]
    if body := operation.get("requestBody"):
        named = document["components"]["schemas"].get(_shape(_json_schema(body)))
        takes += _fields(named) if named else [Property("body", "file", "", True, body.get("description", ""))]
    responses = operation["responses"].items()
    gives = [_entry(str(status), _json_schema(response)) for status, response in responses if status != "default"]
    return DocumentedRoute(
        method.upper(), path, operation["summary"].capitalize(), operation.get("description", ""), takes, gives
    )


def _json_schema(message: Json) -> Json:
    schema: Json = message.get("content", {}).get("application/json", {}).get("schema", {})
    return schema


def _fields(schema: Json) -> list[Property]:
    required = schema.get("required", [])
    return [_entry(name, about, name in required) for name, about in schema.get("properties", {}).items()]


def _entry(name: str, schema: Json, required: bool = False) -> Property:
    return Property(name, _type(schema), _shape(schema), required, schema.get("description", ""))


def _type(schema: Json) -> str:
    if "$ref" in schema:
        return _shape(schema)
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(str, schema["enum"]))
    if "items" in schema:
        return f"list of {_type(schema['items']) or 'anything'}"
    return str(schema.get("format") or schema.get("type", ""))


def _shape(schema: Json) -> str:
    inner = [*schema.get("anyOf", []), *([schema["items"]] if "items" in schema else [])]
    return str(schema.get("$ref", "")).rpartition("/")[2] or next(filter(None, map(_shape, inner)), "")
