"""One level of the team that is being built."""

from dataclasses import dataclass, field
from typing import Any

from designer.importers.fields import unused_name, without_blanks
from designer.importers.notes import Notes

Part = dict[str, Any]

_STOCK_DESCRIPTION = "An agent that provides assistance with ability to use tools."


@dataclass
class TeamBuilder:
    notes: Notes
    nodes: dict[str, Part] = field(default_factory=dict)
    edges: list[Part] = field(default_factory=list)
    tools: dict[str, Part] = field(default_factory=dict)
    handoffs: list[tuple[str, str, str]] = field(default_factory=list)  # source, target, when; as AutoGen names them
    names: dict[str, str] = field(default_factory=dict)  # each participant's name here, by its name in AutoGen
    entry: str | None = None

    def reserve(self, wanted: str) -> str:
        name = unused_name(wanted, self.nodes)
        self.nodes[name] = {}
        return name

    def add_tool(self, wanted: str, tool: Part) -> str:
        name = wanted if self.tools.get(wanted) == tool else unused_name(wanted, self.tools)
        self.tools[name] = tool
        return name

    def connect(self, source: str, target: str, kind: str, when: str = "", condition: Any = None) -> None:
        edge = {
            "from": source,
            "to": target,
            "kind": None if kind == "handoff" else kind,
            "when": when,
            "if": condition,
        }
        self.edges.append(without_blanks(edge))

    def is_human(self, name: str) -> bool:
        return self.nodes[name].get("kind") == "human"

    def when(self, target: str) -> str:
        description: str = self.nodes[target].get("description", _STOCK_DESCRIPTION)
        return f"The task is for {target}." if description == _STOCK_DESCRIPTION else description
