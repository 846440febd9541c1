"""What an agent may call: its tools, and a function for each handoff and delegate edge."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import Function, Offer, Toolbox
from swarmstudio.engine.spec import Agent, Edge, Schema, Tool
from swarmstudio.text import fill

MAX_NAME = 64
PREFIXES = {"handoff": "transfer_to_", "delegate": "ask_"}


def _strings(**about: str) -> Schema:
    properties = {name: {"type": "string", "description": description} for name, description in about.items()}
    return {"type": "object", "properties": properties, "required": list(about)}


_REMEMBER: Schema = {
    "type": "object",
    "properties": {
        "key": {"type": "string", "minLength": 1, "maxLength": 200, "description": "A short name for the fact."},
        "value": {"type": "string", "maxLength": 10_000, "description": "The fact."},
        "scope": {
            "enum": ["thread", "user"],
            "type": "string",
            "description": "thread (the default): for this conversation. user: for all of this user's conversations.",
        },
    },
    "required": ["key", "value"],
}
RUN_FUNCTIONS = {
    "ask_user": Function(
        "ask_user", "Ask the user a question and wait for the answer.", _strings(question="The question."), True
    ),
    "remember": Function("remember", "Save a fact. Every agent of the team is shown it from then on.", _REMEMBER, True),
}


async def functions(toolbox: Toolbox, name: str, tool: Tool | None) -> Sequence[Function]:
    if tool is None and name in RUN_FUNCTIONS:
        return [RUN_FUNCTIONS[name]]
    return await toolbox.functions(name, tool)


async def offers(graph: Graph, path: str, agent: Agent, toolbox: Toolbox, inputs: dict[str, str]) -> list[Offer]:
    """Raises ToolError if a tool cannot say what it offers."""
    tools = [
        Offer(function.name, function.description, function.parameters, "tool", name, function.name)
        for name in dict.fromkeys(agent.tools)
        for function in await functions(toolbox, name, graph.level(path).tools.get(name))
    ]
    edges: dict[tuple[str, str], list[Edge]] = {}
    for edge in graph.edges(path):
        if edge.kind != "flow":
            edges.setdefault((edge.kind, edge.to), []).append(edge)
    return _named(tools, [_edge_offer(graph, path, same, inputs) for same in edges.values()])


def _edge_offer(graph: Graph, path: str, edges: list[Edge], inputs: dict[str, str]) -> Offer:
    edge, target = edges[0], graph.target(path, edges[0])
    about = fill(graph.nodes[target].description, inputs).strip()
    when = fill(" Or: ".join(same.when.strip() for same in edges if same.when.strip()), inputs)
    stop = "." if about[-1:].isalnum() else ""
    details = (f" {about}{stop}" if about else "") + (f" Use it when: {when}" if when else "")
    name = PREFIXES[edge.kind] + edge.to
    if edge.kind == "delegate":
        parameters = _strings(task="The whole task, with all that they need: they see nothing else.")
        return Offer(name, f"Give {edge.to} a task and get the answer back.{details}", parameters, "delegate", target)
    parameters = _strings(message="What they should do next.")
    if context := next((same.context for same in edges if same.context), None):
        properties = parameters["properties"] | context.get("properties", {})
        required = list(dict.fromkeys(["message", *context.get("required", [])]))
        parameters = context | {"type": "object", "properties": properties, "required": required}
    return Offer(name, f"Hand off to {edge.to}, who takes over from you.{details}", parameters, "handoff", target)


def _named(tools: list[Offer], edges: list[Offer]) -> list[Offer]:
    """Names that providers accept stay as they are, and edges have the first pick. The rest get stand-ins."""
    names: dict[int, str] = {}
    ranked = [*enumerate(edges, len(tools)), *enumerate(tools)]
    for place, offer in ranked:
        plain = r"[A-Za-z0-9_-]{1,64}" if offer.kind == "tool" else r"[A-Za-z0-9_]{1,64}"
        if re.fullmatch(plain, offer.name) and offer.name not in names.values():
            names[place] = offer.name
    for place, offer in ranked:
        if place not in names:
            names[place] = _stand_in(offer, set(names.values()))
    return [_renamed(offer, names[place]) for place, offer in enumerate([*tools, *edges])]


def _renamed(offer: Offer, name: str) -> Offer:
    real = f"{offer.name}: " if offer.kind == "tool" and name != offer.name else ""
    return replace(offer, name=name, description=real + offer.description)


def _stand_in(offer: Offer, taken: set[str]) -> str:
    prefix = PREFIXES.get(offer.kind, "")
    words = wire_name(offer.name.removeprefix(prefix))
    stem = (prefix + (words or ("agent" if prefix else "tool")))[: MAX_NAME - 4]
    numbered = (f"{stem}_{number}" for number in range(2 if words else 1, len(taken) + 3))
    return stem if words and stem not in taken else next(name for name in numbered if name not in taken)


def wire_name(name: str) -> str:
    """The ASCII words of a name; empty if it has none."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return "_".join(re.findall(r"[A-Za-z0-9]+", unaccented))[:MAX_NAME]
