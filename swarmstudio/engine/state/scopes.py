"""The small changes that the fold is made of: scopes open and close, branches arrive and depart, values are saved."""

from typing import Any

from swarmstudio.engine.state.records import Arrival, Departure, Saved, Scope, State
from swarmstudio.engine.state.trail import Trail


def open_scope(state: State, scope: Scope) -> None:
    if scope.parent is not None:
        around = state.scopes[scope.parent]
        scope.room = scope.id if scope.kind in ("delegate", "item", "guard") else around.room
        scope.saves_to = scope.id if scope.kind == "item" else around.saves_to
    state.scopes.append(scope)
    state.open_scopes[scope.id] = scope


def close_scope(state: State, scope: int) -> None:
    del state.open_scopes[scope]
    drop_branches(state, scope)


def drop_branches(state: State, scope: int) -> None:
    state.arrivals = {key: found for key, found in state.arrivals.items() if found.scope != scope}
    state.departures = {key: found for key, found in state.departures.items() if found.scope != scope}
    state.delegating = {key: found for key, found in state.delegating.items() if found.scope != scope}


def arrive(state: State, arrival: Arrival) -> None:
    arrival.id = state.branches = state.branches + 1
    state.arrivals[arrival.id] = arrival


def depart(state: State, scope: int, node: str, after: tuple[int, ...], trail: Trail) -> None:
    state.branches += 1
    state.departures[state.branches] = Departure(state.branches, scope, node, after, trail)


def save(state: State, scope: int, name: str, value: Any) -> None:
    """Within an item, the value is the item's own until its fan ends."""
    holder = state.scopes[state.scopes[scope].saves_to]
    holder.saved[name] = value
    state.saves.append(Saved(holder.id, name, value))
