"""A call's arguments, as the values of a tool's placeholders and variables."""

from swarmstudio.engine.events import Json
from swarmstudio.engine.spec import ToolBase

SECRET_PREFIX = "secret."


def values_of(tool: ToolBase, arguments: Json) -> Json:
    """Each declared or given parameter's argument, else its default, else None. A tool that declares none takes any."""
    declared = tool.parameters.get("properties")
    if not declared or not isinstance(declared, dict):
        return dict(arguments)
    return {
        name: arguments.get(name, schema.get("default") if isinstance(schema, dict) else None)
        for name, schema in (dict.fromkeys(tool.given) | declared).items()
    }
