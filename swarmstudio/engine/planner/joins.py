"""When branches that wait at a `join: true` node may go on."""

from collections.abc import Iterator

from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.records import Arrival, State


def waits(graph: Graph, arrival: Arrival) -> bool:
    node = graph.nodes.get(arrival.node or "")
    return node is not None and node.join and arrival.via in ("handoff", "flow", "fork")


def ready(graph: Graph, state: State) -> list[Arrival]:
    """The branches of one join that can start now, or none. Call it once every other branch has started."""
    groups: dict[tuple[int, str], list[Arrival]] = {}
    for arrival in state.arrivals.values():
        groups.setdefault((arrival.scope, arrival.node or ""), []).append(arrival)
    for (scope, node), group in groups.items():
        # A later join waits for this one, so no branch can come round a loop through it.
        later = graph.joins_after(node)
        if any(graph.reaches(other, node, later) for other in _at_work(state, scope)):
            continue
        # In a loop every join can reach every other, so the one that comes first in a pass goes first.
        rivals = [other for within, other in groups if within == scope and other != node]
        if not any(graph.reaches(other, node, later) and _goes_before(graph, other, node) for other in rivals):
            return group
    return []


def _goes_before(graph: Graph, join: str, other: str) -> bool:
    return not graph.reaches(other, join) or graph.order[join] < graph.order[other]


def _at_work(state: State, scope: int) -> Iterator[str]:
    yield from (turn.node for turn in (*state.open_turns.values(), *state.delegating.values()) if turn.scope == scope)
    yield from (
        inner.node for inner in state.open_scopes.values() if inner.parent == scope and inner.kind in ("team", "fan")
    )
