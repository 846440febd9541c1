"""The part of the fold for guards. Each runs in a scope of its own, while its team stands still."""

from swarmstudio.engine import events as ev
from swarmstudio.engine.state import scopes
from swarmstudio.engine.state.records import Arrival, GuardCheck, Scope, State


def start_guard(state: State, event: ev.GuardStarted) -> None:
    team = state.scopes[event.guarded]
    check = GuardCheck(event.stage, team.guards_passed[event.stage])
    if event.stage == "input":
        check.held = next(arrival for arrival in state.arrivals.values() if arrival.scope == team.id)
    elif team.halted:
        team.ending, team.halted = team.halted.reason, None
    scopes.drop_branches(state, team.id)
    scopes.open_scope(state, Scope(event.scope, "guard", team.id, team.level, event.text, event.node, guard=check))
    trail = team.trail_at_end.with_last(event.text)
    after = tuple(turn for tail in team.tails for turn in tail.after) or tuple(team.turns[-1:])
    scopes.arrive(state, Arrival(0, event.scope, event.node, "entry", after=after, trail=trail))


def judge(state: State, event: ev.GuardJudged) -> None:
    scope = state.scopes[event.scope]
    scopes.close_scope(state, scope.id)
    if scope.guard is None or scope.parent is None:
        raise ValueError(f"Scope {scope.id} is not a guard's.")
    if event.passed:
        state.scopes[scope.parent].guards_passed[scope.guard.stage] += 1
        if scope.guard.held:
            scopes.arrive(state, scope.guard.held)
        return
    why = f"The guard {scope.node} could not answer, so it blocked the run. {event.error}" if event.error else ""
    state.blocked, state.scopes[0].halted = event, ev.Halted(scope=0, reason="blocked", message=why)
