"""When a team's guards run, and what they decide."""

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph, join_path
from swarmstudio.engine.state import report
from swarmstudio.engine.state.records import CallState, Scope, State, Turn
from swarmstudio.engine.state.trail import NodeReply
from swarmstudio.engine.values import conditions
from swarmstudio.engine.values.filling import TooMuchText, Values


def next_guard(graph: Graph, state: State, team: Scope, stage: ev.GuardStage) -> ev.GuardStarted | None:
    """Guards run one after another, in the order of the file."""
    if not team.is_team or report.has_passed(graph, team, stage):
        return None
    node = join_path(team.level, graph.guards(team.level, stage)[team.guards_passed[stage]].node)
    text = report.scope_output(graph, state, team) if stage == "output" else state.task(team.id)
    return ev.GuardStarted(scope=len(state.scopes), guarded=team.id, stage=stage, node=node, text=text)


def next_for_answer(graph: Graph, state: State, turn: Turn, task: CallState) -> ev.GuardStarted | None:
    """An answer to ask_user is a message too, so it passes the input guards of each team around the asker."""
    around = state.chain(turn.scope)
    if task.answer is None or any(scope.guard for scope in around):
        return None
    for team in (scope for scope in reversed(around) if scope.is_team):
        for guard in graph.guards(team.level, "input")[task.guards_passed[team.id] :]:
            return ev.GuardStarted(
                scope=len(state.scopes),
                guarded=team.id,
                stage="input",
                node=join_path(team.level, guard.node),
                text=task.answer.text,
                turn=turn.number,
                call=task.call.id,
            )
    return None


def verdict(graph: Graph, state: State, scope: Scope, error: str = "") -> ev.GuardJudged:
    """A guard that could not answer blocks."""
    if scope.guard is None:
        raise ValueError(f"Scope {scope.id} is not a guard's.")
    guard = graph.guards(scope.level, scope.guard.stage)[scope.guard.index]
    answer = "" if error else report.scope_output(graph, state, scope)
    trail = scope.trail_at_end.then(scope.node, NodeReply(answer, state.seq))
    values = Values(graph, state, scope.node, scope.id, trail)
    try:
        if not error and conditions.holds(guard.pass_if, answer, values):
            return ev.GuardJudged(scope=scope.id, passed=True)
        return ev.GuardJudged(scope=scope.id, passed=False, reply=values.text(guard.reply, "value"), error=error)
    except TooMuchText as fault:
        return ev.GuardJudged(scope=scope.id, passed=False, error=str(fault))
