"""What an agent of a draft is sent, for the designer to show."""

import asyncio
import json
import re
from dataclasses import dataclass

from swarmstudio.engine import schemas
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import Prompt, ToolError
from swarmstudio.engine.prompt import context
from swarmstudio.engine.spec import Agent, McpTool, Team
from swarmstudio.errors import Refused
from swarmstudio.text import estimate_tokens
from swarmstudio.tools.supplies import Supplies
from swarmstudio.tools.toolbox import open_toolbox

_RUN_VALUE = re.compile(r"\{(?:state|node|last|run)\.")
STAND_IN_TASK = "(the task that the user gives)"


@dataclass(frozen=True)
class ShownOffer:
    name: str
    description: str
    parameters: str


@dataclass(frozen=True)
class Preview:
    system: str
    user: str
    offers: list[ShownOffer]
    settings: str
    tokens: int
    notes: list[str]


def preview(team: Team, path: str, task: str, default_model: str) -> Preview:
    graph = Graph(team)
    agent = graph.nodes.get(path)
    if not isinstance(agent, Agent):
        raise Refused("Only an agent is sent to a model, and this team has no agent of that name.")
    prompt = asyncio.run(_prompt(graph, path, task or STAND_IN_TASK))
    user = "\n\n".join(message.text for message in prompt.messages)
    listed = schemas.compact([(offer.name, offer.description, offer.parameters) for offer in prompt.offers])
    settings = {"model": graph.model(path, default_model), **prompt.settings.model_dump(exclude_none=True)}
    return Preview(
        system=prompt.system,
        user=user,
        offers=[ShownOffer(offer.name, offer.description, _spelt(offer.parameters)) for offer in prompt.offers],
        settings="\n".join(f"{name}: {value}" for name, value in settings.items()),
        tokens=estimate_tokens(prompt.system + user + listed),
        notes=_notes(graph, path, agent),
    )


async def _prompt(graph: Graph, path: str, task: str) -> Prompt:
    # As in a dry run, so that looking starts no MCP server.
    async with open_toolbox(Supplies(), dry_run=True) as toolbox:
        try:
            return await context.preview(graph, path, toolbox, task)
        except ToolError as error:
            raise Refused(str(error)) from None


def _notes(graph: Graph, path: str, agent: Agent) -> list[str]:
    uses_mcp = any(isinstance(graph.level(path).tools.get(name), McpTool) for name in agent.tools)
    notes = {
        "The team's inputs are filled in when a run starts.": bool(graph.inputs),
        "Values of the run, such as a node's reply, are empty here.": bool(_RUN_VALUE.search(agent.told)),
        "An edge with an “if” is offered only while that holds.": any(
            edge.condition for edge in graph.edges(path) if edge.kind != "flow"
        ),
        "An MCP server is asked for its tools when a run starts.": uses_mcp,
    }
    return [note for note, applies in notes.items() if applies]


def _spelt(schema: object) -> str:
    return json.dumps(schema, indent=2, ensure_ascii=False)
