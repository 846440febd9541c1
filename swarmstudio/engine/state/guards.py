"""The part of the fold for guards. Each runs in a scope of its own, while its team, or the turn that asked, waits."""

from swarmstudio.engine import events as ev
from swarmstudio.engine.state import scopes
from swarmstudio.engine.state.records import Arrival, GuardCheck, Scope, State, Turn


def start_guard(state: State, event: ev.GuardStarted) -> None:
    team = state.scopes[event.guarded]
    if event.turn is not None:
        _start_on_answer(state, team, state.turn(event.turn), event)
        return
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


def _start_on_answer(state: State, team: Scope, turn: Turn, event: ev.GuardStarted) -> None:
    task = turn.known_call(event.call)
    question = str(task.arguments.get("question", ""))
    task.guard = GuardCheck("input", task.guards_passed[team.id], event=event, question=question)
    turn.paused = True
    scopes.open_scope(
        state, Scope(event.scope, "guard", turn.scope, team.level, event.text, event.node, guard=task.guard)
    )
    scopes.arrive(state, Arrival(0, event.scope, event.node, "entry", trail=turn.trail.with_last(event.text)))


def judge(state: State, event: ev.GuardJudged) -> None:
    scope = state.scopes[event.scope]
    scopes.close_scope(state, scope.id)
    if scope.guard is None or scope.parent is None:
        raise ValueError(f"Scope {scope.id} is not a guard's.")
    scope.guard.verdict = event
    if (started := scope.guard.event) and started.turn is not None:
        turn = state.turn(started.turn)
        turn.paused = False
        if event.passed:
            turn.known_call(started.call).guards_passed[started.guarded] += 1
            turn.known_call(started.call).guard = None
        return
    if event.passed:
        state.scopes[scope.parent].guards_passed[scope.guard.stage] += 1
        if scope.guard.held:
            scopes.arrive(state, scope.guard.held)
        return
    why = f"The guard {scope.node} could not answer, so it blocked the run. {event.error}" if event.error else ""
    state.blocked, state.scopes[0].halted = event, ev.Halted(scope=0, reason="blocked", message=why)
