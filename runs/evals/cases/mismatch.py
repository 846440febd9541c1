"""Where a case and a team do not fit. A misspelt forbidden agent would otherwise pass for ever, unnoticed."""

from collections.abc import Iterable

from designer.models import Team
from runs.evals.cases.case import Case
from runs.evals.cases.checks import missing_from, named_nodes
from runs.evals.cases.values import ends_of, handoff_name
from swarmstudio.engine import teamfile
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.spec import McpTool


def current_graph(team: Team) -> Graph | None:
    """The draft's or, while that is half typed, the latest version's."""
    try:
        return Graph(teamfile.parse(team.document))
    except teamfile.TeamFileError:
        version = team.versions.first()
        return Graph(version.spec) if version else None


def warnings(case: Case, graph: Graph) -> list[str]:
    agent, target = ends_of(case.route)
    nodes = [*named_nodes(case), *([agent] if agent and agent == target else [])]
    wanted = [*case.handoffs, *([case.route] if agent != target else [])]
    named = " ".join(wanted).casefold()
    drawn = handoffs(graph, [path for path in graph.nodes if handoff_name(path, "").casefold() in named])
    return [
        *(f"The team has no node “{name}”." for name in missing_from(graph.nodes, dict.fromkeys(nodes))),
        *(f"The team has no handoff {handoff}." for handoff in missing_from(drawn, dict.fromkeys(wanted))),
        *(f"The team has no tool “{name}”." for name in _unknown_tools(case, graph)),
        *(f"The team asks for the input “{name}”." for name in missing_inputs(case, graph)),
    ]


def missing_inputs(case: Case, graph: Graph) -> list[str]:
    return [name for name in graph.required_inputs if not case.inputs.get(name, "").strip()]


def handoffs(graph: Graph, sources: Iterable[str] | None = None) -> list[str]:
    paths = graph.nodes if sources is None else sources
    edges = ((path, edge) for path in paths for edge in graph.edges(path, "handoff"))
    return [handoff_name(path, graph.target(path, edge)) for path, edge in edges]


def tools(graph: Graph) -> list[str]:
    defined = [name for level in graph.levels.values() for name in level.tools]
    used = [name for _, name in graph.tool_users]
    return list(dict.fromkeys(defined + used))


def _unknown_tools(case: Case, graph: Graph) -> list[str]:
    if not (case.tools_called or case.stand_ins):
        return []
    # What an MCP server offers is known only once it is started.
    has_server = any(isinstance(tool, McpTool) for level in graph.levels.values() for tool in level.tools.values())
    uncallable = [] if has_server else missing_from(tools(graph), case.tools_called)
    return list(dict.fromkeys([*(name for name in case.stand_ins if name not in tools(graph)), *uncallable]))
