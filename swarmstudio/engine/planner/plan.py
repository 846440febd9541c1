"""What comes next. Pure: the same team, state and time give the same plan, which is why a run can be resumed."""

from collections.abc import Container
from datetime import datetime
from typing import Literal

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import failures, flows, guarding, joins, limits, turns
from swarmstudio.engine.planner.turns import Work
from swarmstudio.engine.spec import NestedTeam
from swarmstudio.engine.state import report
from swarmstudio.engine.state.branches import SUCCESS
from swarmstudio.engine.state.records import Arrival, Scope, State
from swarmstudio.engine.values.filling import TooMuchText


def plan(graph: Graph, state: State, now: datetime, busy: Container[int] = ()) -> ev.Event | list[Work]:
    """The next event, if one follows from the log alone; otherwise the work to start for turns that are not `busy`."""
    try:
        step = winding_up(graph, state) or _going_on(graph, state, now, busy)
    except TooMuchText as error:
        step = limits.fail(error.scope, "stalled", str(error))
    return failures.contain(graph, state, step) if isinstance(step, ev.Halted) else step


def _going_on(graph: Graph, state: State, now: datetime, busy: Container[int]) -> ev.Event | list[Work]:
    works: list[Work] = []
    for turn in state.open_turns.values():
        step = None if turn.number in busy else turns.advance(graph, state, turn)
        if isinstance(step, Work):
            works.append(step)
        elif step is not None:
            return step
    moved = _delegation(state) or flows.departure(graph, state) or _arrival(graph, state) or flows.next_item(state)
    if event := moved or _completion(graph, state):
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
    if inner is scope:
        return _end(graph, state, scope, halted.reason, halted.message)
    if halted.reason in SUCCESS:
        return ev.ScopeEnded(scope=inner.id, reason="cancelled", output="The team finished first.")
    return ev.ScopeEnded(scope=inner.id, reason=halted.reason, output=halted.message)


def _end(graph: Graph, state: State, scope: Scope, reason: ev.Reason, message: str = "") -> ev.Event:
    if scope.guard:
        return guarding.verdict(graph, state, scope, "" if reason in SUCCESS else message)
    if reason in SUCCESS and (guard := guarding.next_guard(graph, state, scope, "output")):
        return guard
    if scope.kind != "run":
        return _scope_ended(graph, state, scope, reason, message)
    if status_of(reason) == "completed":
        message = message or next((sentence for _, _, sentence in limits.overspent(graph, state)), "")
    return ev.RunEnded(status=status_of(reason), reason=reason, message=message)


def status_of(reason: ev.Reason) -> Literal["completed", "failed", "cancelled"]:
    if reason in (*SUCCESS, "blocked"):
        return "completed"
    return "cancelled" if reason == "cancelled" else "failed"


def _scope_ended(graph: Graph, state: State, scope: Scope, reason: ev.Reason, message: str) -> ev.ScopeEnded:
    if reason not in SUCCESS:
        return ev.ScopeEnded(scope=scope.id, reason=reason, output=message, caught=scope.kind == "team")
    node = graph.nodes.get(scope.node) if scope.kind in ("team", "fan") else None
    output = "" if scope.kind == "fan" else report.scope_output(graph, state, scope)  # a fan's is that of its items
    return ev.ScopeEnded(scope=scope.id, reason=reason, output=output, save_as=node.save_as if node else "")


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


def _arrival(graph: Graph, state: State) -> ev.Event | None:
    for arrival in state.arrivals.values():
        if not joins.waits(graph, arrival) or (arrival.via == "handoff" and not arrival.announced):
            return _enter(graph, state, [arrival])
    joined = joins.ready(graph, state)
    return _enter(graph, state, joined) if joined else None


def _enter(graph: Graph, state: State, arrivals: list[Arrival]) -> ev.Event:
    first, ids = arrivals[0], [arrival.id for arrival in arrivals]
    if first.via == "entry" and (guard := guarding.next_guard(graph, state, state.scopes[first.scope], "input")):
        return guard
    path = _towards_the_active_agent(state, first) or first.node or graph.levels[state.scopes[first.scope].level].entry
    if path not in graph.nodes:
        return limits.fail(first.scope, "stalled", f"{path} is not in this team; fork to another node.")
    if halted := limits.before_turn(graph, state, first, path):
        return halted
    if first.via == "handoff" and not first.announced:
        return _handoff(state, first, path)
    node = graph.nodes[path]
    if isinstance(node, NestedTeam):
        return ev.ScopeStarted(scope=len(state.scopes), node=path, arrivals=ids)
    number = -len(state.guard_turns) - 1 if state.scopes[first.scope].guard else len(state.turns) + 1
    return ev.TurnStarted(turn=number, node=path, kind=node.kind, arrivals=ids)


def _towards_the_active_agent(state: State, arrival: Arrival) -> str | None:
    """A thread's next message reaches an agent of a nested team through each team around it."""
    active, scope = state.start.entry, state.scopes[arrival.scope]
    if state.turns or active is None or arrival.via != "entry" or scope.room:
        return None
    depth = len(scope.level.split("/")) if scope.level else 0
    return "/".join(active.split("/")[: depth + 1])


def _handoff(state: State, arrival: Arrival, target: str) -> ev.Handoff:
    turn = state.turn(arrival.after[0])
    context = dict(turn.handoff.arguments) if turn.handoff else {}
    message = str(context.pop("message", ""))
    return ev.Handoff(
        source=turn.node,
        to=target,
        message=message,
        context=context or None,
        turn=turn.number,
        arrival=arrival.id,
        by="examples" if turn.is_routed_by_examples else "model",
    )


def _completion(graph: Graph, state: State) -> ev.Event | None:
    live = {turn.scope for turn in state.open_turns.values()} | {found.scope for found in state.arrivals.values()}
    live |= {scope.parent for scope in state.open_scopes.values() if scope.parent is not None}
    done = next((scope for scope in state.open_scopes.values() if scope.id not in live), None)
    return None if done is None else _end(graph, state, done, done.ending)
