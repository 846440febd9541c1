"""The part of the fold for `each`. A fan is a scope that holds one scope for each item of its list."""

from dataclasses import replace

from swarmstudio.engine import events as ev
from swarmstudio.engine.state import scopes
from swarmstudio.engine.state.records import Arrival, Departure, FanProgress, Item, Scope, State
from swarmstudio.engine.state.trail import NodeReply, as_value


def counting_team(state: State, scope: int) -> Scope:
    """An item counts its own turns, but not its own fans: an item that leads to another fan could go on for ever."""
    return next(found for found in state.chain(scope) if found.is_team)


def open_fan(state: State, left: Departure, fan: ev.Fan) -> None:
    around, team = state.scopes[left.scope], counting_team(state, left.scope)
    team.members.append(fan.to)
    team.team_calls += 1
    # Without the turns of an earlier fan, which every item would otherwise repeat.
    after = tuple(turn for turn in left.after if state.room_of(turn) == around.room)
    scope = Scope(len(state.scopes), "fan", around.id, around.level, around.task, fan.to, after=after, trail=left.trail)
    state.fans[scope.id] = FanProgress(left.node, fan.items, fan.at_once, len(state.turns))
    scopes.open_scope(state, scope)


def start_item(state: State, event: ev.ItemStarted) -> None:
    around, fan = state.scopes[event.fan], state.fans[event.fan]
    scope = Scope(event.scope, "item", around.id, around.level, around.task, around.node)
    scope.item = Item(len(fan.started), fan.items[len(fan.started)])
    scopes.open_scope(state, scope)
    fan.started.append(scope)
    fan.running += 1
    scopes.arrive(state, Arrival(0, scope.id, scope.node, "flow", fan.source, around.after, around.trail))


def end_fan(state: State, scope: Scope, event: ev.ScopeEnded) -> None:
    items = state.fans[scope.id].started
    for item in items:  # in the list's order, so that the state does not depend on which was quickest
        for name, value in item.saved.items():
            scopes.save(state, scope.id, name, value)
    if event.reason != "answered" or scope.parent is None:
        return
    results = [as_value(item.output) for item in items]
    scope.output = "\n\n".join(item.output for item in items if item.output.strip())
    if event.save_as:
        scopes.save(state, scope.id, event.save_as, results)
    trail = scope.trail.then(scope.node, NodeReply(scope.output, event.seq, results))
    after = (*scope.after, *(turn for item in items for turn in item.turns[-1:]))
    scopes.depart(state, scope.parent, scope.node, after, replace(trail, fans=(*trail.fans, scope.id)))
