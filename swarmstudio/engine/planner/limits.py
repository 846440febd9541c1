"""The limits of a run. Each gives the `Halted` event that enforces it, with a sentence on what to change."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from swarmstudio.engine.events import Halted, Reason
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.spec import NestedTeam
from swarmstudio.engine.state.fans import counting_team
from swarmstudio.engine.state.records import Arrival, Scope, State, Turn


def fail(scope: int, reason: Reason, message: str, turn: int | None = None) -> Halted:
    """A failure in this scope. `failures.contain` decides how much it ends."""
    return Halted(scope=scope, reason=reason, message=message, turn=turn)


def fail_turn(turn: Turn, reason: Reason, message: str) -> Halted:
    return fail(turn.scope, reason, message, turn.number)


def before_turn(graph: Graph, state: State, arrival: Arrival, node: str) -> Halted | None:
    team = state.team_scope(arrival.scope)
    level = graph.levels[team.level]
    used = team.team_calls if isinstance(graph.nodes[node], NestedTeam) else team.iterations
    if used >= level.max_iterations:
        return _out_of_turns(team, used)
    if arrival.via == "handoff" and not arrival.announced:
        if team.handoffs >= level.limits.max_handoffs:
            advice = "raise max_handoffs, or tell an agent when to answer instead of handing off"
            message = f"{_who(team)} used all {team.handoffs} of its handoffs; {advice}."
            return fail(team.id, "max_handoffs", message)
        if halted := _repetition(graph, state, team):
            return halted
    return budget(graph, state, arrival.scope)


def before_fan(graph: Graph, state: State, scope: int, node: str, items: int, beside: int) -> Halted | None:
    """A fan counts as a call of a nested team, so that a loop over an empty list ends too."""
    team = counting_team(state, scope)
    level = graph.levels[team.level]
    if items > level.limits.max_items:
        message = f"The list for {node} has {items:,} items, and the limit is {level.limits.max_items:,}"
        return fail(team.id, "max_items", f"{message}; raise max_items, or ask for a shorter list.")
    used = team.team_calls + beside
    return _out_of_turns(team, used) if used >= level.max_iterations else None


def _out_of_turns(team: Scope, used: int) -> Halted:
    advice = "raise max_iterations, or tell an agent when to stop"
    return fail(team.id, "max_iterations", f"{_who(team)} used all {used} of its turns; {advice}.")


def before_call(graph: Graph, state: State, turn: Turn) -> Halted | None:
    limit = graph.level(turn.node).limits.max_model_calls
    if len(turn.steps) - turn.excused_calls >= limit:
        last = turn.steps[-1]
        cause = last.reminder.message if last.reminder else next((t.call.error for t in last.calls if t.call.error), "")
        advice = "raise max_model_calls, or say in its prompt when it is done"
        message = f"{turn.node} made {limit} model calls in one turn without finishing; {advice}."
        return fail_turn(turn, "max_model_calls", f"{message} Last: {cause}" if cause else message)
    return budget(graph, state, turn.scope)


def deadline(graph: Graph, state: State, now: datetime) -> tuple[float, Halted] | None:
    """The seconds until the first time limit runs out, and what happens then."""
    clocks: list[tuple[float, Scope | Turn]] = [
        (graph.levels[scope.level].limits.execution_timeout, scope) for scope in state.working_scopes() if scope.is_team
    ]
    clocks += [(graph.level(t.node).limits.node_timeout, t) for t in state.open_turns.values() if not t.paused]
    if not clocks or state.at is None:
        return None
    limit, owner = min(clocks, key=lambda clock: clock[0] - clock[1].seconds)
    left = limit - owner.seconds - (now - state.at).total_seconds()
    if isinstance(owner, Turn):
        message = f"{owner.node} took more than {limit:g} s for one turn; raise node_timeout, or use a faster model."
        return left, fail_turn(owner, "node_timeout", message)
    message = f"{_who(owner)} worked for more than {limit:g} s; raise execution_timeout, or use a faster model."
    return left, fail(owner.id, "execution_timeout", message)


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
    return fail(team.id, "repetitive_handoff", f"{names} {did} for {window} turns; {advice}.")


def budget(graph: Graph, state: State, inner: int) -> Halted | None:
    for scope in reversed(state.chain(inner)):
        limits = graph.levels[scope.level].limits
        if not scope.is_team:
            continue
        if limits.max_total_tokens is not None and scope.tokens >= limits.max_total_tokens:
            spent = f"{_who(scope)} used {scope.tokens:,} tokens of its {limits.max_total_tokens:,}"
            return fail(scope.id, "max_total_tokens", f"{spent}; raise max_total_tokens to let it finish.")
        if limits.max_cost is not None and scope.cost >= limits.max_cost:
            spent = f"{_who(scope)} spent ${scope.cost:.4g} of its ${limits.max_cost:g}"
            return fail(scope.id, "max_cost", f"{spent}; raise max_cost to let it finish.")
    return None


def overspent(graph: Graph, state: State) -> Iterator[tuple[Scope, str, str]]:
    """The budgets that a last call went past, too late to stop anything: the team, the limit, and a sentence."""
    for scope in state.scopes:
        if not scope.is_team or scope.level not in graph.levels:
            continue
        limits, who = graph.levels[scope.level].limits, _who(scope)
        if (most := limits.max_total_tokens) and scope.tokens > most:
            yield scope, "max_total_tokens", f"{who} used {scope.tokens:,} tokens, past its budget of {most:,}."
        if limits.max_cost and round(scope.cost, 9) > limits.max_cost:
            yield scope, "max_cost", f"{who} spent ${scope.cost:.4g}, past its budget of ${limits.max_cost:g}."


def _who(team: Scope) -> str:
    if team.item:
        return f"Item {team.item.index + 1} of {team.node}"
    return f"The nested team {team.node}" if team.node else "The team"
