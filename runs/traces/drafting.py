"""The team file that does what an observed team was seen to do. It runs in a bounded process."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from runs.traces import team_graph
from runs.traces.reader import conventions, reading
from runs.traces.reader.activities import Activity, Delegation, everyone, is_same_name
from runs.traces.reader.conventions import ModelSpan, ToolSpan
from runs.traces.reader.spans import list_in, name_in
from swarmstudio.engine import spec
from swarmstudio.engine.events import Json
from swarmstudio.text import shorten

_REPLY_LENGTH = 5000
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


@dataclass
class SeenInRuns:
    """The newest run comes first, so what it shows of an agent or a tool stands."""

    marks: Counter[team_graph.Mark] = field(default_factory=Counter)
    agents: dict[str, Json] = field(default_factory=dict)
    tools: dict[str, Json] = field(default_factory=dict)
    results: dict[str, list[ToolSpan]] = field(default_factory=dict)
    offered: dict[str, dict[str, Json]] = field(default_factory=dict)  # by agent, and by the tool's name
    moves: set[tuple[str, str]] = field(default_factory=set)  # agents' tools that are edges here

    def document(self, name: str) -> Json:
        team = team_graph.document(name, self.marks)
        self._fill(team, "")
        tools = {name: self._stand_in(name, tool) for name, tool in self.tools.items()}
        return team | {"entry": next(iter(team["nodes"]))} | ({"tools": tools} if tools else {})

    def _fill(self, team: Json, level: str) -> None:
        for name, node in team["nodes"].items():
            if "nodes" in node:
                self._fill(node, f"{level}{name}/")
            else:
                node |= {key: value for key, value in self.agents.get(level + name, {}).items() if value}
                node |= {"tools": tools} if (tools := self._tools_of(level + name, team, name)) else {}

    def _tools_of(self, path: str, team: Json, name: str) -> list[str]:
        """A handoff that it was offered is an edge, whether or not it was taken."""
        names = []
        for tool, definition in self.offered.get(path, {}).items():
            written = conventions.target_of(tool, {})
            if to := next((node for node in team["nodes"] if is_same_name(written, node)), None):
                edges = team.setdefault("edges", [])
                edge = next(
                    (each for each in edges if (each["from"], each["to"], each.get("kind")) == (name, to, None)), None
                )
                if edge is None:
                    edges.append(edge := {"from": name, "to": to})
                edge |= {"when": definition["description"]} if definition["description"] else {}
            elif (path, tool) not in self.moves and (tool in self.results or not written):
                names.append(tool)
                if tool not in spec.BUILT_IN_TOOLS:
                    _add(self.tools, definition)
        return names

    def _stand_in(self, name: str, definition: Json) -> Json:
        uses = self.results.get(name, [])
        given = {key: value for use in uses for key, value in use.arguments.items()}
        guessed = {key: {"type": _TYPES.get(type(value), "string")} for key, value in given.items()}
        parameters = definition["parameters"] if definition["parameters"].get("type") == "object" else None
        return {
            "kind": "fixed",
            "description": definition["description"] or name.replace("_", " "),
            "parameters": parameters or {"type": "object", "properties": guessed},
            "reply": shorten(_reply(uses), _REPLY_LENGTH),
        }

    def note(self, activity: Activity) -> None:
        agent, offered = self.agents.setdefault(activity.name, {}), self.offered.setdefault(activity.name, {})
        if activity.span:
            agent["description"] = agent.get("description") or activity.span.text("gen_ai.agent.description")
            agent["prompt"] = agent.get("prompt") or conventions.last_said(
                conventions.instructions(activity.span), "system"
            )
            for tool in list_in(activity.span.first("gen_ai.agent.tools")):
                if name := name_in(tool):
                    offered.setdefault(name, {"name": name, "description": "", "parameters": {}})
        if activity.passing:
            self.moves.add((activity.name, activity.passing.tool))
        for work in activity.work:
            if isinstance(work, ModelSpan):
                prompt = "\n\n".join(message.text for message in work.sent if message.role == "system")
                for key, value in {"prompt": prompt, "model": work.model, "settings": _settings(work)}.items():
                    agent[key] = agent.get(key) or value
                for tool in work.tools:
                    _add(offered, tool)
            elif isinstance(work, Delegation):
                self.moves.add((activity.name, work.tool.name if work.tool else f"ask_{work.chain[0].name}"))
            else:
                _add(offered, work.definition)
                results = self.results.setdefault(work.name, [])
                results += [work] if not work.error and len(results) < 10 else []


def with_traces(seen: SeenInRuns, traces: Sequence[Sequence[bytes]]) -> SeenInRuns:
    for portions in traces:
        told = reading.tell(reading.Received(portions), {})
        seen.marks.update(team_graph.marks_of(told.writer.state))
        for activity in everyone(told.activities):
            seen.note(activity)
    return seen


def _add(tools: dict[str, Json], definition: Json) -> None:
    """One span may have a tool's name, and another its description."""
    known = tools.get(definition["name"], {})
    tools[definition["name"]] = {key: known.get(key) or value for key, value in definition.items()}


def _settings(use: ModelSpan) -> Json:
    try:
        return spec.Settings.model_validate(use.settings).model_dump(exclude_none=True)
    except ValueError:
        return {}


def _reply(uses: list[ToolSpan]) -> str:
    """Where different results differ only by the arguments that they repeat, the stand-in repeats them too."""
    templates = set()
    for use in uses:
        template = use.result
        for name, value in use.arguments.items():
            if isinstance(value, str) and value:
                template = template.replace(value, f"{{{name}}}")
        templates.add(template)
    if len(templates) == 1 and len({use.result for use in uses}) > 1:
        return templates.pop()
    return (uses[0].result if uses else "") or "Done."
