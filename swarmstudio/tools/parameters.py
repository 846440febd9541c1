"""A call's arguments, as the values of a tool's placeholders and variables."""

import json
import re

from swarmstudio.engine.events import Json
from swarmstudio.engine.spec import HttpTool, ToolBase

SECRET_PREFIX = "secret."
_SECRET = re.compile(r"\{secret\.([^{}\"\\]+)\}")


def values_of(tool: ToolBase, arguments: Json) -> Json:
    """Each declared parameter's argument, else its default, else None. A tool that declares none takes any."""
    declared = tool.parameters.get("properties")
    if not declared or not isinstance(declared, dict):
        return dict(arguments)
    return {
        name: arguments.get(name, schema.get("default") if isinstance(schema, dict) else None)
        for name, schema in declared.items()
    }


def as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def secrets_named(tool: ToolBase) -> set[str]:
    """The names in a tool's `{secret.NAME}` placeholders."""
    if not isinstance(tool, HttpTool):
        return set()
    return set(_SECRET.findall(as_text([tool.url, tool.headers, tool.body])))
