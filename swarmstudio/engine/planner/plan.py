"""What comes next. Pure: the same team, state and time give the same plan, which is why a run can be resumed."""

from collections.abc import Container
from datetime import datetime

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import conditions, joins, limits, turns, verdicts
from swarmstudio.engine.planner.turns import Work
from swarmstudio.engine.spec import END, NestedTeam
from swarmstudio.engine.state import report
from swarmstudio.engine.state.branches import SUCCESS
from swarmstudio.engine.state.records import Arrival, Departure, Scope, State
from swarmstudio.text import shorten


def plan(graph: Graph, state: State, now: datetime, busy: Container[int] = ()) -> ev.Event | list[Work]:
    """The next event, if one follows from the log alone; otherwise the work to start for turns that are not `busy`."""
    if event := winding_up(graph, state):
        return event
    works: list[Work] = []
    for turn in state.open_turns.values():
        step = None if turn.number in busy else turns.advance(graph, state, turn)
        if isinstance(step, Work):
            works.append(step)
        elif step is not None:
            return step
    if event := _delegation(state) or _departure(graph, state) or _arrival(graph, state) or _completion(graph, state):
        return event
    due = limits.deadline(graph, state, now)
    return due[1] if due and due[0] <= 0 else works


def winding_up(graph: Graph, state: State) -> ev.Event | None:
    """Ends the outermost halted scope from the inside out: its turns, the scopes in it, then itself."""
    scope = next((scope for scope in state.open_scopes.values() if scope.halted), None)
    if scope is None or scope.halted is None:
        return None
    halted = scope.halted
    for turn in state.open_turns.values():
        if state.within(turn.scope, scope.id):
            return ev.TurnEnded(turn=turn.number, outcome="failed" if turn.number == halted.turn else "stopped")
    inner = next(found for found in reversed(state.open_scopes.values()) if state.within(found.id, scope.id))
    if inner is not scope and halted.reason in SUCCESS:
        return ev.ScopeEnded(scope=inner.id, reason="cancelled", output="The team finished first.")
    return _end(graph, state, inner, halted.reason, halted.message)


def _end(graph: Graph, state: State, scope: Scope, reason: ev.Reason, message: str = "") -> ev.Event:
    if scope.kind != "run":
        output = report.scope_output(graph, state, scope) if reason in SUCCESS else message
        return ev.ScopeEnded(scope=scope.id, reason=reason, output=output)
    if reason in SUCCESS:
        return ev.RunEnded(status="completed", reason=reason)
    return ev.RunEnded(status="cancelled" if reason == "cancelled" else "failed", reason=reason, message=message)


def _delegation(state: State) -> ev.Event | None:
    for turn in state.delegating.values():
        for task in turn.calls:
            if task.call.kind == "delegate" and task.scope is None:
                call, scope = task.call, len(state.scopes)
                given = str(call.arguments["task"])
                return ev.Delegated(
                    source=turn.node, to=call.target, task=given, turn=turn.number, call=call.id, scope=scope
                )
    return None


def _departure(graph: Graph, state: State) -> ev.Event | None:
    left = next(iter(state.departures.values()), None)
    if left is None:
        return None
    edges = graph.edges(left.node, "flow") if left.node in graph.nodes else []
    chosen, remark = conditions.choose(edges, left.output)
    if remark and left.after:
        about = f"For the conditions on the reply of {left.node}"
        if notice := verdicts.repair_notice(state.turn(left.after[-1]), about, remark):
            return notice
    if edges and not chosen:
        said = shorten(" ".join(left.output.split()), 80)
        message = f"No flow edge of {left.node} matches its reply “{said}”; add an edge with “if: otherwise”."
        return limits.fail(state, left.scope, "stalled", message)
    targets = dict.fromkeys(graph.target(left.node, edge) for edge in chosen)
    exits = [target for target in targets if target in (END, _caller(state, left))]
    onward = [target for target in targets if target not in exits]
    return ev.Flowed(source=left.node, to=onward, exits=exits, departure=left.id)


def _caller(state: State, left: Departure) -> str | None:
    """A delegate's answer goes back to its caller anyway; a flow edge there must not start the caller twice."""
    caller = state.scopes[left.scope].caller
    return None if caller is None else state.turn(caller).node


def _arrival(graph: Graph, state: State) -> ev.Event | None:
    for arrival in state.arrivals.values():
        if not joins.waits(graph, arrival) or (arrival.via == "handoff" and not arrival.announced):
            return _enter(graph, state, [arrival])
    joined = joins.ready(graph, state)
    return _enter(graph, state, joined) if joined else None


def _enter(graph: Graph, state: State, arrivals: list[Arrival]) -> ev.Event:
    first, ids = arrivals[0], [arrival.id for arrival in arrivals]
    path = first.node or graph.levels[state.scopes[first.scope].level].entry
    if path not in graph.nodes:
        return limits.fail(state, first.scope, "stalled", f"{path} is not in this team; fork to another node.")
    if halted := limits.before_turn(graph, state, first, path):
        return halted
    if first.via == "handoff" and not first.announced:
        return _handoff(state, first, path)
    node = graph.nodes[path]
    if isinstance(node, NestedTeam):
        return ev.ScopeStarted(scope=len(state.scopes), node=path, arrivals=ids)
    return ev.TurnStarted(turn=len(state.turns) + 1, node=path, kind=node.kind, arrivals=ids)


def _handoff(state: State, arrival: Arrival, target: str) -> ev.Handoff:
    turn = state.turn(arrival.after[0])
    context = dict(turn.handoff.arguments) if turn.handoff else {}
    message = str(context.pop("message", ""))
    return ev.Handoff(
        source=turn.node, to=target, message=message, context=context or None, turn=turn.number, arrival=arrival.id
    )


def _completion(graph: Graph, state: State) -> ev.Event | None:
    live = {turn.scope for turn in state.open_turns.values()} | {found.scope for found in state.arrivals.values()}
    live |= {scope.parent for scope in state.open_scopes.values() if scope.parent is not None}
    done = next((scope for scope in state.open_scopes.values() if scope.id not in live), None)
    return None if done is None else _end(graph, state, done, "answered")
