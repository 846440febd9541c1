"""JSON Schemas for a project's pydantic models and tool functions, from their annotations."""

import ast
from typing import Any, TypeGuard

from designer.importers.python.values import Definition, last_name
from swarmstudio.engine.spec import Schema

MAX_FIELDS = 2000
_PLAIN = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "dict": "object"}


class SchemaReader:
    """`unread` names each annotation that it could not follow, and for which the schema takes any value."""

    def __init__(self) -> None:
        self.unread: dict[str, None] = {}
        self._open: list[Definition] = []
        self._fields = 0

    def of_model(self, model: Definition) -> Schema:
        if model in self._open or self._fields > MAX_FIELDS or not isinstance(model.node, ast.ClassDef):
            self.unread[model.node.name] = None
            return {}
        self._open.append(model)
        self._fields += 1
        schema: Schema = {"type": "object", "properties": {}, "required": []}
        for base in reversed(model.node.bases):  # the first base's field counts
            if isinstance(parent := model.names.get(last_name(base)), Definition):
                inherited = self.of_model(parent)
                for name, field in inherited.get("properties", {}).items():
                    _set_field(schema, name, field, is_required=name in inherited["required"])
        for line in model.node.body:
            if isinstance(line, ast.AnnAssign) and isinstance(line.target, ast.Name):
                self._add(schema, line.target.id, line.annotation, line.value, model.names)
        self._open.pop()
        if any(last_name(base).endswith("Enum") for base in model.node.bases):
            values = (line.value for line in model.node.body if isinstance(line, ast.Assign))
            return {"enum": [value.value for value in values if _is_json(value)]}
        return schema

    def of_function(self, function: Definition) -> Schema:
        schema: Schema = {"type": "object", "properties": {}, "required": []}
        if not isinstance(function.node, ast.ClassDef):
            given = function.node.args
            defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults
            for parameter, default in zip(given.args + given.kwonlyargs, defaults + given.kw_defaults, strict=False):
                if parameter.arg not in ("self", "cls", "cancellation_token"):
                    self._add(schema, parameter.arg, parameter.annotation, default, function.names)
        return schema

    def _add(
        self, schema: Schema, name: str, hint: ast.expr | None, default: ast.expr | None, names: dict[str, Any]
    ) -> None:
        self._fields += 1
        found = self._of_hint(hint, names) if hint else {}
        if isinstance(default, ast.Call) and last_name(default) == "Field":
            keywords = {keyword.arg: keyword.value for keyword in default.keywords}
            if isinstance(about := keywords.get("description"), ast.Constant):
                found = found | {"description": str(about.value)}
            default = next(iter(default.args), keywords.get("default") or keywords.get("default_factory"))
        is_required = default is None or (isinstance(default, ast.Constant) and default.value is ...)
        _set_field(schema, name, found, is_required)

    def _of_hint(self, hint: ast.expr, names: dict[str, Any]) -> Schema:
        name = str(hint.value) if isinstance(hint, ast.Constant) else last_name(hint)
        inner = hint.slice if isinstance(hint, ast.Subscript) else None
        parts = inner.elts if isinstance(inner, ast.Tuple) else [inner] if inner else []
        if isinstance(hint, ast.BinOp):
            name, parts = "Union", [hint.left, hint.right]
        if isinstance(own := names.get(name), Definition):
            return self.of_model(own)
        match name.lower(), parts:
            case "none", _:
                return {"type": "null"}
            case "list" | "set" | "sequence", [item]:
                return {"type": "array", "items": self._of_hint(item, names)}
            case "optional", [item]:
                return {"anyOf": [self._of_hint(item, names), {"type": "null"}]}
            case "union", [_, *_]:
                return {"anyOf": [self._of_hint(part, names) for part in parts]}
            case "literal", _:
                return {"enum": [part.value for part in parts if _is_json(part)]}
            case "annotated", [item, *_]:
                return self._of_hint(item, names)
            case "list" | "set" | "sequence", _:
                return {"type": "array", "items": {}}
            case plain, _ if plain in _PLAIN:
                return {"type": _PLAIN[plain]}
        if name != "Any":
            self.unread[name] = None
        return {}


def _set_field(schema: Schema, name: str, field: Schema, is_required: bool) -> None:
    schema["properties"][name] = field
    schema["required"] = [other for other in schema["required"] if other != name] + ([name] if is_required else [])


def _is_json(node: ast.expr) -> TypeGuard[ast.Constant]:
    return isinstance(node, ast.Constant) and isinstance(node.value, str | int | float)
