"""How far a failure reaches."""

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.records import State


def contain(graph: Graph, state: State, failure: ev.Halted) -> ev.Event:
    """It ends the nearest node with an `if: failed` edge, delegation or guard; or else the run.

    `failure.scope` is where it happened. A limit happens to the team whose limit it is, so no member catches it.
    """
    turn = None if failure.turn is None else state.turn(failure.turn)
    if turn and failure.reason == "max_cost":  # the user's monthly cap, which is no fault of the node
        delegations = (scope.id for scope in state.chain(failure.scope) if scope.kind == "delegate")
        return failure.model_copy(update={"scope": next(delegations, 0)})
    if turn and graph.catches_failure(turn.node) and not state.scopes[turn.scope].guard:
        finished = turn.own_call.finished if turn.own_call else None
        reason = (finished and finished.result) or failure.message
        return ev.TurnEnded(turn=turn.number, outcome="failed", error=reason)
    catchers = (
        scope.id
        for scope in state.chain(failure.scope)
        if scope.kind in ("delegate", "guard") or (scope.kind == "team" and graph.catches_failure(scope.node))
    )
    return failure.model_copy(update={"scope": next(catchers, 0)})
