"""Names are sound, and refer to something."""

from collections.abc import Iterable, Iterator

from swarmstudio.engine.lint.problems import Fix, Problem, error, removing, setting
from swarmstudio.engine.lint.scope import CheckedTeam, listed
from swarmstudio.engine.spec import BUILT_IN_TOOLS, END, InstalledTool, NestedTeam, NodeOutput, TeamBase, ToolStep
from swarmstudio.engine.teamfile import Place, closest


def unsound_names(team: TeamBase, place: Place) -> Iterator[Problem]:
    if not place and not team.name.strip():
        yield error("bad_name", "The team needs a name.", ("name",))
    for name in team.tools:
        if not name.strip():
            yield error("bad_name", "A tool needs a name.", (*place, "tools", name))
    for name, node in team.nodes.items():
        here = (*place, "nodes", name)
        if not name.strip():
            yield error("bad_name", "A node needs a name.", here)
        elif "/" in name:
            yield error("bad_name", f"`{name}` has a slash in its name, which only a nested team's members get.", here)
        elif name == END:
            yield error("bad_name", "`END` is kept for ending a branch. Give the node another name.", here)
        if isinstance(node, NestedTeam):
            yield from unsound_names(node, here)


def entry_exists(scope: CheckedTeam) -> Iterator[Problem]:
    if scope.team.entry_name not in scope.team.nodes:
        place = scope.at("entry")
        yield _no_node(scope.team.entry_name, scope.team.nodes, place, removing("Start at the first node", place))


def edge_ends_exist(scope: CheckedTeam) -> Iterator[Problem]:
    nodes = scope.team.nodes
    for place, edge in scope.edges():
        if edge.source not in nodes:
            yield _no_node(edge.source, nodes, (*place, "from"), removing("Remove the edge", place))
        if edge.to not in nodes and edge.to != END:
            yield _no_node(edge.to, [*nodes, END], (*place, "to"), removing("Remove the edge", place))


def seen_nodes_exist(scope: CheckedTeam) -> Iterator[Problem]:
    for name, agent in scope.agents.items():
        for index, seen in enumerate(agent.sees or ()):
            if scope.graph.find(scope.level.path, seen) is None:
                place = scope.at("nodes", name, "sees", index)
                yield _no_node(seen, scope.team.nodes, place, removing("Remove it", place))


def guard_nodes_exist(scope: CheckedTeam) -> Iterator[Problem]:
    for place, guard in scope.guards():
        if guard.node not in scope.team.nodes:
            yield _no_node(guard.node, scope.team.nodes, (*place, "node"), removing("Remove the guard", place))


def output_node_exists(scope: CheckedTeam) -> Iterator[Problem]:
    output = scope.team.output
    if isinstance(output, NodeOutput) and not scope.has(output.node):
        instead = removing("Use the last reply", scope.at("output"))
        yield _no_node(output.node, scope.team.nodes, scope.at("output", "node"), instead)


def tools_exist(scope: CheckedTeam) -> Iterator[Problem]:
    known = {*scope.level.tools, *BUILT_IN_TOOLS, *(scope.setup.plugin_tools if scope.setup else ())}
    missing = [(place, tool) for place, tool in tool_uses(scope) if tool not in known]
    for place, tool in missing:
        message = f"There is no tool called `{tool}` in this team, among the built-in tools or from a plugin."
        if not tool.strip():
            yield error("missing_tool", "Choose a tool.", place)
        elif meant := closest(tool, known):
            yield error(
                "missing_tool", f"{message} Did you mean `{meant}`?", place, setting(f"Use {meant}", place, meant)
            )
        else:
            new = {"kind": "fixed", "description": tool.replace("_", " "), "reply": "Done."}
            yield error("missing_tool", message, place, setting("Add it as a fixed tool", scope.at("tools", tool), new))


def installed_tools_exist(scope: CheckedTeam) -> Iterator[Problem]:
    known = {*BUILT_IN_TOOLS, *(scope.setup.plugin_tools if scope.setup else ())} - {"ask_user"}
    for name, tool in scope.team.tools.items():
        if isinstance(tool, InstalledTool) and name not in known:
            message = (
                "`ask_user` takes no rules. For a question of your own, use a `human` step."
                if name == "ask_user"
                else f"No built-in or plugin tool is called `{name}`. Name it after one of {listed(sorted(known))}."
            )
            yield error("missing_tool", message, scope.at("tools", name, "kind"))


def tool_uses(scope: CheckedTeam) -> Iterator[tuple[Place, str]]:
    for name, node in scope.team.nodes.items():
        if isinstance(node, ToolStep):
            yield scope.at("nodes", name, "tool"), node.tool
    for name, agent in scope.agents.items():
        for index, tool in enumerate(agent.tools):
            yield scope.at("nodes", name, "tools", index), tool
    yield from (((*place, "run"), edge.run) for place, edge in scope.edges() if edge.run is not None)


def _no_node(name: str, known: Iterable[str], place: Place, otherwise: Fix) -> Problem:
    message = f"There is no node called `{name}` in this team."
    if meant := closest(name, known):
        return error("unknown_node", f"{message} Did you mean `{meant}`?", place, setting(f"Use {meant}", place, meant))
    return error("unknown_node", message, place, otherwise)
