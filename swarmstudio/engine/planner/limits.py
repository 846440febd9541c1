"""The limits of a run. Each gives the `Halted` event that enforces it, with a sentence on what to change."""

from datetime import datetime
from itertools import islice

from swarmstudio.engine.events import Halted, Reason
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.spec import NestedTeam
from swarmstudio.engine.state.records import Arrival, Scope, State, Turn


def fail(state: State, scope: int, reason: Reason, message: str, turn: int | None = None) -> Halted:
    """A failure ends the nearest delegation, whose caller is told why, or else the run."""
    catcher = next((found.id for found in state.chain(scope) if found.kind == "delegate"), 0)
    return Halted(scope=catcher, reason=reason, message=message, turn=turn)


def fail_turn(state: State, turn: Turn, reason: Reason, message: str) -> Halted:
    return fail(state, turn.scope, reason, message, turn.number)


def before_turn(graph: Graph, state: State, arrival: Arrival, node: str) -> Halted | None:
    team = state.team_scope(arrival.scope)
    level = graph.levels[team.level]
    used = team.team_calls if isinstance(graph.nodes[node], NestedTeam) else team.iterations
    if used >= level.max_iterations:
        advice = "raise max_iterations, or tell an agent when to stop"
        return fail(state, team.id, "max_iterations", f"{_who(team)} used all {used} of its turns; {advice}.")
    if arrival.via == "handoff" and not arrival.announced:
        if team.handoffs >= level.limits.max_handoffs:
            advice = "raise max_handoffs, or tell an agent when to answer instead of handing off"
            message = f"{_who(team)} used all {team.handoffs} of its handoffs; {advice}."
            return fail(state, team.id, "max_handoffs", message)
        if halted := _repetition(graph, state, team):
            return halted
    return _budget(graph, state, arrival.scope)


def before_call(graph: Graph, state: State, turn: Turn) -> Halted | None:
    limit = graph.level(turn.node).limits.max_model_calls
    if len(turn.steps) - turn.excused_calls >= limit:
        last = turn.steps[-1]
        cause = last.reminder.message if last.reminder else next((t.call.error for t in last.calls if t.call.error), "")
        advice = "raise max_model_calls, or say in its prompt when it is done"
        message = f"{turn.node} made {limit} model calls in one turn without finishing; {advice}."
        return fail_turn(state, turn, "max_model_calls", f"{message} Last: {cause}" if cause else message)
    return _budget(graph, state, turn.scope)


def deadline(graph: Graph, state: State, now: datetime) -> tuple[float, Halted] | None:
    """The seconds until the first time limit runs out, and what happens then."""
    clocks: list[tuple[float, Scope | Turn]] = [
        (graph.levels[scope.level].limits.execution_timeout, scope)
        for scope in state.working_scopes()
        if scope.kind != "delegate"
    ]
    clocks += [(graph.level(t.node).limits.node_timeout, t) for t in state.open_turns.values() if not t.paused]
    if not clocks or state.at is None:
        return None
    limit, owner = min(clocks, key=lambda clock: clock[0] - clock[1].seconds)
    left = limit - owner.seconds - (now - state.at).total_seconds()
    if isinstance(owner, Turn):
        message = f"{owner.node} took more than {limit:g} s for one turn; raise node_timeout, or use a faster model."
        return left, fail_turn(state, owner, "node_timeout", message)
    message = f"{_who(owner)} worked for more than {limit:g} s; raise execution_timeout, or use a faster model."
    return left, fail(state, owner.id, "execution_timeout", message)


def _repetition(graph: Graph, state: State, team: Scope) -> Halted | None:
    limits = graph.levels[team.level].limits
    window = limits.repetitive_handoff_detection_window
    recent = list(islice((node for node in reversed(team.members) if not graph.is_router(node)), window))
    agents = list(dict.fromkeys(reversed(recent)))
    if not window or len(recent) < window or len(agents) >= limits.repetitive_handoff_min_unique_agents:
        return None
    names = " and ".join(filter(None, (", ".join(agents[:-1]), agents[-1])))
    did = "passed the task back and forth" if len(agents) > 1 else "had the task"
    advice = "tell one of them when to accept and answer" if len(agents) > 1 else "tell it when to answer"
    return fail(state, team.id, "repetitive_handoff", f"{names} {did} for {window} turns; {advice}.")


def _budget(graph: Graph, state: State, inner: int) -> Halted | None:
    for scope in reversed(state.chain(inner)):
        limits = graph.levels[scope.level].limits
        if scope.kind == "delegate":
            continue
        if limits.max_total_tokens is not None and scope.tokens >= limits.max_total_tokens:
            spent = f"{_who(scope)} used {scope.tokens:,} tokens of its {limits.max_total_tokens:,}"
            return fail(state, scope.id, "max_total_tokens", f"{spent}; raise max_total_tokens to let it finish.")
        if limits.max_cost is not None and scope.cost >= limits.max_cost:
            spent = f"{_who(scope)} spent ${scope.cost:.4g} of its ${limits.max_cost:g}"
            return fail(state, scope.id, "max_cost", f"{spent}; raise max_cost to let it finish.")
    return None


def _who(team: Scope) -> str:
    return f"The nested team {team.node}" if team.node else "The team"
