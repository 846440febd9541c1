"""The part of the fold that moves control: turns, the branches between them, and the scopes around them."""

from dataclasses import replace

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import level_of
from swarmstudio.engine.state import fans
from swarmstudio.engine.state.records import Arrival, Hop, Scope, State, Turn
from swarmstudio.engine.state.scopes import arrive, close_scope, depart, open_scope, save
from swarmstudio.engine.state.trail import NodeReply, as_value, merge

SUCCESS = ("answered", "stop_phrase")


def _take(state: State, ids: list[int], node: str, seq: int) -> Arrival:
    """Take up the branches that reached a node, as one. A turn of an observed run may have none that led to it."""
    if not ids:
        return Arrival(0, 0, node, "entry")
    taken = [state.arrivals.pop(found) for found in ids]
    for arrival in taken:
        if arrival.source is not None and arrival.via != "entry":
            state.hops.append(Hop(arrival.via, arrival.source, node, len(state.turns) + 1, seq))
    state.team_scope(taken[0].scope).members.append(node)
    taken.sort(key=lambda arrival: arrival.after)
    after = tuple(sorted({turn for arrival in taken for turn in arrival.after}))
    return Arrival(
        0, taken[0].scope, node, taken[0].via, after=after, trail=merge([arrival.trail for arrival in taken])
    )


def start_turn(state: State, event: ev.TurnStarted) -> None:
    came = _take(state, event.arrivals, event.node, event.seq)
    turn = Turn(event.turn, event.node, event.kind, came.scope, came.via, came.after, came.trail, event.seq)
    if came.via == "return":
        turn.resumes = came.after[0]
    state.open_turns[turn.number] = turn
    if state.scopes[turn.scope].guard:
        state.guard_turns.append(turn)
        state.scopes[turn.scope].turns.append(turn.number)
        return
    state.turns.append(turn)
    state.node_history.append(turn.node)
    for scope in state.chain(turn.scope):
        scope.turns.append(turn.number)


def end_turn(state: State, event: ev.TurnEnded) -> None:
    turn = state.open_turns.pop(event.turn)
    turn.outcome, turn.ended_seq, turn.paused = event.outcome, event.seq, False
    turn.text = turn.text if event.text is None else event.text
    if turn.failures and turn.failures[-1].reason is None:  # its last call was cut short, and is counted nowhere else
        turn.usage.model_calls += 1
        state.usage.model_calls += 1
    state.pending = {key: asked for key, asked in state.pending.items() if asked.turn != turn.number}
    if event.save_as:
        save(state, turn.scope, event.save_as, as_value(turn.text))
    _move_on(state, turn, event)


def _move_on(state: State, turn: Turn, event: ev.TurnEnded) -> None:
    if event.stop_phrase:
        team = state.team_scope(turn.scope)
        team.halted = ev.Halted(scope=team.id, reason="stop_phrase")
        team.trail = turn.trail.then(turn.node, NodeReply(turn.text, event.seq))
    elif event.outcome == "reply":
        depart(
            state, turn.scope, turn.node, (turn.number,), turn.trail.then(turn.node, NodeReply(turn.text, event.seq))
        )
    elif event.error:
        turn.error = event.error
        depart(state, turn.scope, turn.node, (turn.number,), turn.trail.with_last(event.error, failed=turn.node))
    elif event.outcome == "delegated":
        state.delegating[turn.number] = turn
    elif event.outcome == "handoff" and (call := turn.handoff):
        _pass_on(state, turn, call.target, event.seq)


def _pass_on(state: State, turn: Turn, target: str, seq: int) -> None:
    trail = turn.trail.then(turn.node, NodeReply(turn.text or turn.handoff_message, seq))
    arrive(state, Arrival(0, turn.scope, target, "handoff", turn.node, (turn.number,), trail))


def hand_off(state: State, event: ev.Handoff) -> None:
    if not event.arrival:  # an observed run's, which its turn's last reply does not hold
        turn = state.turn(event.turn)
        turn.add_call(ev.Call(id="", name="", arguments={"message": event.message}, kind="handoff", target=event.to))
        _pass_on(state, turn, event.to, event.seq)
    arrival = state.arrivals[event.arrival or state.branches]
    arrival.announced = True
    state.team_scope(arrival.scope).handoffs += 1


def flow(state: State, event: ev.Flowed) -> None:
    left = state.departures.pop(event.departure)
    for target in event.to:
        arrive(state, Arrival(0, left.scope, target, "flow", left.node, left.after, left.trail))
    for fan in event.fans:
        fans.open_fan(state, left, fan)
    state.exits += [(left.node, target) for target in event.exits]
    if not event.to and not event.fans:
        state.scopes[left.scope].tails.append(left)


def delegate(state: State, event: ev.Delegated) -> None:
    turn = state.turn(event.turn)
    open_scope(state, Scope(event.scope, "delegate", turn.scope, level_of(event.to), event.task, event.to, turn.number))
    task = turn.call(event.call) or turn.add_call(ev.Call(id=event.call, name="", kind="delegate", target=event.to))
    task.scope = event.scope
    arrive(state, Arrival(0, event.scope, event.to, "delegate", turn.node, trail=turn.trail.with_last(event.task)))


def start_team(state: State, event: ev.ScopeStarted) -> None:
    came = _take(state, event.arrivals, event.node, event.seq)
    state.team_scope(came.scope).team_calls += 1
    scope = Scope(event.scope, "team", came.scope, event.node, state.scopes[came.scope].task, event.node)
    scope.after, scope.trail = came.after, came.trail
    open_scope(state, scope)
    waiting, state.arrivals = state.arrivals, {}
    arrive(state, Arrival(0, event.scope, None, "entry", after=came.after, trail=came.trail))
    state.arrivals |= waiting  # its entry takes the team's place in the order of branches that start together


def end_scope(state: State, event: ev.ScopeEnded) -> None:
    scope = state.scopes[event.scope]
    close_scope(state, scope.id)
    scope.output = event.output
    if scope.caller is not None:
        _return(state, scope, state.turn(scope.caller), event)
    elif scope.kind == "fan":
        fans.end_fan(state, scope, event)
    elif scope.kind == "item" and scope.parent is not None:
        state.fans[scope.parent].running -= 1
    elif scope.kind == "team" and scope.parent is not None and (event.reason in SUCCESS or event.caught):
        _leave_team(state, scope, scope.parent, event)


def _leave_team(state: State, scope: Scope, parent: int, event: ev.ScopeEnded) -> None:
    ends = [turn for tail in scope.tails for turn in tail.after] if event.reason == "answered" else scope.turns
    after = tuple(turn for turn in ends if not _delegated_within(state, turn, scope)) or scope.after
    if event.caught:
        trail = scope.trail_at_end.with_last(event.output, failed=scope.node)
    else:
        trail = scope.trail_at_end.then(scope.node, NodeReply(event.output, event.seq))
    if event.save_as:
        save(state, parent, event.save_as, as_value(event.output))
    depart(state, parent, scope.node, after, trail)


def _delegated_within(state: State, turn: int, team: Scope) -> bool:
    return any(scope.kind == "delegate" and scope.id > team.id for scope in state.chain(state.turn(turn).scope))


def _return(state: State, scope: Scope, caller: Turn, event: ev.ScopeEnded) -> None:
    task = next(task for task in caller.calls if task.scope == scope.id)
    task.result = event.output if event.reason in SUCCESS else f"Failed ({event.reason}): {event.output}"
    if caller.number in state.delegating and all(task.result is not None for task in caller.calls):
        del state.delegating[caller.number]
        answered = (state.scopes[task.scope].trail_at_end for task in caller.calls if task.scope is not None)
        trail = replace(merge([caller.trail, *answered]), last=caller.trail.last, failed=caller.trail.failed)
        arrive(state, Arrival(0, caller.scope, caller.node, "return", scope.node, (caller.number,), trail))


def redirect(state: State, turn: Turn, target: str) -> None:
    """A fork sends the branch that `turn` has just ended to another node."""
    state.arrivals = {key: found for key, found in state.arrivals.items() if found.after != (turn.number,)}
    state.departures = {key: found for key, found in state.departures.items() if found.after != (turn.number,)}
    state.delegating.pop(turn.number, None)
    state.team_scope(turn.scope).halted = None
    for task in turn.calls:
        if task.call.kind == "handoff":  # its message goes with it
            task.call = task.call.model_copy(update={"target": target})
    trail = turn.trail.then(turn.node, NodeReply(turn.text, state.seq))
    arrive(state, Arrival(0, turn.scope, target, "fork", turn.node, (turn.number,), trail))
