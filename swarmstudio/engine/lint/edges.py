"""Each edge makes sense for its kind and its ends."""

from collections.abc import Iterator

from swarmstudio.engine.lint.problems import Problem, error, removing, setting, warning
from swarmstudio.engine.lint.scope import CheckedTeam
from swarmstudio.engine.spec import END, Condition


def only_agents_decide(scope: CheckedTeam) -> Iterator[Problem]:
    for place, edge in scope.edges():
        if edge.kind == "flow" or edge.source not in scope.team.nodes:
            continue
        to_flow = setting("Make it a flow edge", (*place, "kind"), "flow")
        if edge.source not in scope.agents:
            message = f"`{edge.source}` is not an agent, so it has no model to choose a {edge.kind} edge."
            yield error("edge_needs_agent", message, place, to_flow)
        elif edge.to == END:
            yield error(
                "end_needs_flow", "Only a flow edge can lead to `END`. An agent ends by replying.", place, to_flow
            )
        elif edge.to == edge.source:
            message = f"`{edge.source}` has a {edge.kind} edge to itself."
            yield error("edge_to_itself", message, place, removing("Remove the edge", place))


def keys_suit_the_kind(scope: CheckedTeam) -> Iterator[Problem]:
    for place, edge in scope.edges():
        test = edge.condition
        reads_reply = test == "failed" or (isinstance(test, Condition) and test.value is None and test.field is None)
        rivals = (other.condition for other in scope.drawn(edge.source, "handoff", "delegate"))
        is_alone = test == "otherwise" and not any(isinstance(other, Condition) for other in rivals)
        if (reads_reply or is_alone) and edge.kind != "flow":
            message = f"A {edge.kind} edge is chosen before its node's turn ends, so its `if` must name a `value`."
            yield error(
                "if_needs_flow", message, (*place, "if"), setting("Make it a flow edge", (*place, "kind"), "flow")
            )
        if edge.context is not None and edge.kind != "handoff":
            here = (*place, "context")
            yield warning("unused_key", "Only a handoff uses `context`.", here, removing("Remove it", here))
        if edge.kind == "flow" and edge.when.strip() and edge.condition is None:
            message = "No model reads a flow edge's `when`, so this edge is always taken. Use `if` for a condition."
            yield warning("unused_key", message, (*place, "when"), removing("Remove the when", (*place, "when")))


def lists_and_tools_suit_the_kind(scope: CheckedTeam) -> Iterator[Problem]:
    for place, edge in scope.edges():
        if edge.run is not None and edge.kind != "handoff":
            message = "Only a handoff edge runs a tool. In a flow, use a tool step."
            yield error("run_needs_handoff", message, (*place, "run"), removing("Remove it", (*place, "run")))
        if edge.each is not None and edge.kind != "flow":
            fix = setting("Make it a flow edge", (*place, "kind"), "flow")
            yield error("each_needs_flow", "Only a flow edge takes `each`.", (*place, "each"), fix)
        elif edge.each is not None and edge.to == END:
            message = "`each` needs a node to run for every item."
            yield error("each_needs_flow", message, (*place, "each"), removing("Remove it", (*place, "each")))
        elif edge.each is None and "at_once" in edge.model_fields_set:
            here = (*place, "at_once")
            yield warning("unused_key", "Only an edge with `each` uses `at_once`.", here, removing("Remove it", here))


def no_edge_is_doubled(scope: CheckedTeam) -> Iterator[Problem]:
    seen = set()
    for place, edge in scope.edges():
        if (key := edge.model_dump_json()) in seen:
            message = f"The {edge.kind} edge from `{edge.source}` to `{edge.to}` is there twice."
            yield warning("doubled_edge", message, place, removing("Remove this one", place))
        seen.add(key)


def routers_can_hand_off(scope: CheckedTeam) -> Iterator[Problem]:
    for name, agent in scope.agents.items():
        if agent.must_hand_off and not scope.targets(name, "handoff"):
            place = scope.at("nodes", name, "must_hand_off")
            message = f"`{name}` must hand off, but has no handoff edge."
            yield error("router_without_handoff", message, place, removing("Let it answer", place))


def handoffs_say_when(scope: CheckedTeam) -> Iterator[Problem]:
    for place, edge in scope.edges():
        target = scope.team.nodes.get(edge.to)
        if target is None or edge.when.strip() or edge.source not in scope.agents:
            continue
        if edge.kind == "handoff" or (edge.kind == "delegate" and not target.description.strip()):
            message = (
                f"The {edge.kind} edge from `{edge.source}` to `{edge.to}` has no `when`, so the model must guess."
            )
            fix = setting("Use its description", (*place, "when"), scope.suggested_when(edge.to))
            yield warning("no_when", message, (*place, "when"), fix if target.description.strip() else None)


def open_swarm_is_described(scope: CheckedTeam) -> Iterator[Problem]:
    for name, agent in scope.agents.items() if scope.is_open else ():
        if not agent.description.strip() and name != scope.team.entry_name:
            message = (
                f"`{name}` has no description, which in an open swarm is all that tells others when to hand to it."
            )
            yield warning("no_description", message, scope.at("nodes", name, "description"))
