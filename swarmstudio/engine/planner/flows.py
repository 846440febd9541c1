"""Where a node's reply, or its failure, goes: down its flow edges, once or for each item of a list."""

from typing import Any

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import limits, verdicts
from swarmstudio.engine.spec import END, Edge
from swarmstudio.engine.state.records import Departure, State
from swarmstudio.engine.state.trail import json_in
from swarmstudio.engine.values import conditions
from swarmstudio.engine.values.filling import Values
from swarmstudio.text import as_text, shorten


def departure(graph: Graph, state: State) -> ev.Event | None:
    left = next(iter(state.departures.values()), None)
    if left is None:
        return None
    edges, values = _edges(graph, state, left), Values.at(graph, state, left)
    chosen, remark = (edges, "") if left.trail.failed else conditions.choose(edges, left.output, values)
    if remark and left.after:
        about = f"For the conditions on the reply of {left.node}"
        if notice := verdicts.repair_notice(state.turn(left.after[-1]), about, remark):
            return notice
    if edges and not chosen:
        message = (
            f"No flow edge of {left.node} matches its reply {_quoted(left.output)}; add an edge with “if: otherwise”."
        )
        return limits.fail(left.scope, "stalled", message)
    return _flowed(graph, state, left, chosen, values)


def next_item(state: State) -> ev.ItemStarted | None:
    for scope in state.open_scopes if state.fans else ():
        if (fan := state.fans.get(scope)) and fan.running < fan.at_once and len(fan.started) < len(fan.items):
            return ev.ItemStarted(scope=len(state.scopes), fan=scope)
    return None


def _edges(graph: Graph, state: State, left: Departure) -> list[Edge]:
    scope, failed = state.scopes[left.scope], bool(left.trail.failed)
    # The flow edges of a fan's node are taken once, when all its items are done.
    if left.node not in graph.nodes or scope.guard or (scope.item and scope.node == left.node and not failed):
        return []
    return [edge for edge in graph.edges(left.node, "flow") if (edge.condition == "failed") == failed]


def _flowed(graph: Graph, state: State, left: Departure, chosen: list[Edge], values: Values) -> ev.Event:
    flowed, ends = ev.Flowed(source=left.node, to=[], departure=left.id), _ends(graph, state, left)
    for edge in chosen:
        target = graph.target(left.node, edge)
        if target in ends:
            flowed.exits += [target] * (target not in flowed.exits)
        elif edge.each is None:
            flowed.to += [target] * (target not in flowed.to)
        elif not isinstance(items := _items(values, edge), list):
            found = "has no value" if items is None else f"is {_quoted(as_text(items))}"
            return limits.fail(
                left.scope, "stalled", f"{target} runs for each of {edge.each}, which {found}, not a list."
            )
        elif halted := limits.before_fan(graph, state, left.scope, target, len(items), len(flowed.fans)):
            return halted
        else:
            flowed.fans.append(ev.Fan(to=target, items=items, at_once=edge.at_once))
    return flowed


def _ends(graph: Graph, state: State, left: Departure) -> set[str]:
    """Where a branch ends though an edge leads there: a delegate's caller and the nodes after a fan start only once."""
    scope = state.scopes[left.scope]
    if scope.caller is not None:
        return {END, state.turn(scope.caller).node}
    after_fan = graph.edges(scope.node, "flow") if scope.item and scope.node in graph.nodes else []
    return {END, *(graph.target(scope.node, edge) for edge in after_fan if edge.condition != "failed")}


def _items(values: Values, edge: Edge) -> Any:
    found = values.value(edge.each)
    return parsed if isinstance(found, str) and isinstance(parsed := json_in(found), list) else found


def _quoted(text: str) -> str:
    return f"“{shorten(' '.join(text[:1000].split()), 80)}”"
