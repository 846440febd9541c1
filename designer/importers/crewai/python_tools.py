"""The tools that a crew's Python gives its agents: a built-in where we have the like, and otherwise a stand-in."""

import ast
import re
from typing import Any

from designer.importers.fields import stand_in
from designer.importers.notes import Notes
from designer.importers.python.schemas import SchemaReader
from designer.importers.python.values import Definition, Instance, Made, Unknown
from swarmstudio.engine.spec import BUILT_IN_TOOLS, Schema

_BUILT_IN = {"ScrapeWebsiteTool": "read_web_page", "CodeInterpreterTool": "run_python"}


class CrewTools:
    def __init__(self, schemas: SchemaReader, notes: Notes) -> None:
        self._schemas = schemas
        self._notes = notes
        self.defined: dict[str, dict[str, Any]] = {}

    def names(self, owner: str, tools: Any) -> list[str]:
        found = [self._name(owner, tool) for tool in (tools if isinstance(tools, list) else [tools])]
        return list(dict.fromkeys(filter(None, found)))

    def _name(self, owner: str, tool: Any) -> str:
        match tool:
            case Made(kind) if kind in _BUILT_IN:
                return _BUILT_IN[kind]
            case Made(kind):
                return self._define(tool.keywords.get("name"), kind, tool.keywords.get("description"), None)
            case Instance(definition, attributes):
                model, run = attributes.get("args_schema"), definition.members().get("_run")
                parameters = self._schemas.of_function(run) if run else None
                parameters = self._schemas.of_model(model) if isinstance(model, Definition) else parameters
                return self._define(
                    attributes.get("name"), definition.node.name, attributes.get("description"), parameters
                )
            case Definition(node):
                return self._define(None, node.name, ast.get_docstring(node), self._schemas.of_function(tool))
            case Unknown(spelling) if spelling:
                return self._define(None, spelling, None, None)
        self._notes.add(f"Some tools of `{owner}` are only known when the crew runs, and were left out.")
        return ""

    def _define(self, title: Any, spelling: str, description: Any, parameters: Schema | None) -> str:
        words = title if isinstance(title, str) else re.sub(r"(?<=[a-z])(?=[A-Z])", "_", spelling)
        name = re.sub(r"\W+", "_", words.lower()).strip("_")[:60] or "tool"
        name += "_tool" * (name in BUILT_IN_TOOLS)
        about = description.strip() if isinstance(description, str) else ""
        self.defined.setdefault(name, stand_in(name, about, parameters, self._notes))
        return name
