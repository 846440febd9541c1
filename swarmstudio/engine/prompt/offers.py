"""What an agent may call: its tools, and a function for each handoff and delegate edge."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

from swarmstudio.engine.graph import join_path, level_of
from swarmstudio.engine.ports import Function, Offer, Toolbox
from swarmstudio.engine.spec import Agent, Edge, InstalledTool, Schema, Tool, definition
from swarmstudio.engine.values import conditions, given
from swarmstudio.engine.values.filling import Values

MAX_NAME = 64
PREFIXES = {"handoff": "transfer_to_", "delegate": "ask_"}


@dataclass(frozen=True)
class PartlyGiven(Offer):
    given: tuple[str, ...] = ()  # the arguments that the run supplies; any that the model sends are dropped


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
    is_own = definition(tool) is None and name in RUN_FUNCTIONS
    found = [RUN_FUNCTIONS[name]] if is_own else await toolbox.functions(name, tool)
    if isinstance(tool, InstalledTool) and tool.description:
        return [replace(function, description=tool.description) for function in found]
    return found


async def offers(values: Values, agent: Agent, toolbox: Toolbox) -> list[Offer]:
    """Raises ToolError if a tool cannot say what it offers."""
    graph, path = values.graph, values.node
    tools: list[Offer] = [
        offer for name in dict.fromkeys(agent.tools) for offer in await _tool_offers(values, toolbox, name)
    ]
    # Closed edges are named too, so that no name changes as they open.
    edges: dict[tuple[str, str], list[Edge]] = {(e.kind, e.to): [] for e in graph.edges(path) if e.kind != "flow"}
    for edge in conditions.open_edges(values):
        edges[edge.kind, edge.to].append(edge)
    moves = [await _edge_offer(values, toolbox, kind, to, same) for (kind, to), same in edges.items()]
    is_open = [True] * len(tools) + [bool(same) for same in edges.values()]
    return list(compress(_named(tools, moves), is_open))


async def _tool_offers(values: Values, toolbox: Toolbox, name: str) -> list[PartlyGiven]:
    tool = values.graph.level(values.node).tools.get(name)
    hidden = tuple(tool.given) if tool else ()
    return [
        PartlyGiven(
            found.name, found.description, given.offered(found.parameters, hidden), "tool", name, found.name, hidden
        )
        for found in await functions(toolbox, name, tool)
    ]


async def _edge_offer(values: Values, toolbox: Toolbox, kind: str, to: str, edges: list[Edge]) -> Offer:
    name, target = PREFIXES[kind] + to, join_path(level_of(values.node), to)
    about = values.text(values.graph.nodes[target].description).strip()
    when = values.text(" Or: ".join(same.when.strip() for same in edges if same.when.strip()))
    stop = "." if about[-1:].isalnum() else ""
    details = (f" {about}{stop}" if about else "") + (f" Use it when: {when}" if when else "")
    if kind == "delegate":
        parameters = _strings(task="The whole task, with all that they need: they see nothing else.")
        return Offer(name, f"Give {to} a task and get the answer back.{details}", parameters, "delegate", target)
    parameters, hidden = _strings(message="What they should do next."), tuple[str, ...]()
    if run := next((same.run for same in edges if same.run), None):
        for tool in (await _tool_offers(values, toolbox, run))[:1]:  # the model fills in what the tool is not given
            parameters, hidden = _with_fields(parameters, tool.parameters), tool.given
    if context := next((same.context for same in edges if same.context), None):
        parameters = _with_fields(parameters, given.offered(context, hidden))
    return PartlyGiven(
        name, f"Hand off to {to}, who takes over from you.{details}", parameters, "handoff", target, "", hidden
    )


def _with_fields(parameters: Schema, more: Schema) -> Schema:
    properties = parameters["properties"] | given.declared(more)
    required = list(dict.fromkeys([*parameters["required"], *more.get("required", [])]))
    own = {key: part for key, part in parameters.items() if key not in ("type", "properties", "required")}
    return own | more | {"type": "object", "properties": properties, "required": required}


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
