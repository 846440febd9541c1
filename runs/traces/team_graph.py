"""An observed team's graph, which is what its runs did.

Each run leaves marks, and the team counts them. A run that is read again takes its old marks back, so what a part of
a trace seemed to show does not stay in the graph.
"""

import json
from collections.abc import Mapping

from swarmstudio.engine import spec
from swarmstudio.engine.events import Json
from swarmstudio.engine.state.records import State

# As JSON, since it is a key of a stored object: an agent with its place in the run, or an edge with its kind and ends.
Mark = str

UNNAMED = "unnamed agent"
MOST_MARKS = 5000
_MOST_EDGES = 1000
_LAST_PLACE = 20


def marks_of(state: State) -> list[Mark]:
    agents = dict.fromkeys(turn.node for turn in (*state.turns, *state.guard_turns))
    edges = dict.fromkeys((hop.kind, hop.source, hop.target) for hop in state.hops if hop.kind != "return")
    marks = [*(("agent", name, min(place, _LAST_PLACE)) for place, name in enumerate(agents)), *edges]
    return [json.dumps(mark) for mark in marks]


def document(name: str, counts: Mapping[Mark, int]) -> Json:
    """A team file with no prompts. Where there is too much to draw, it has what was seen most often."""
    places: dict[str, tuple[int, int]] = {}
    edges: list[tuple[str, str, str]] = []
    for mark, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])):
        kind, source, target = json.loads(mark)
        if kind != "agent":
            edges.append((source, target, kind))
        elif source in places or len(places) < spec.MAX_NODES:
            # The entry is the agent that began the most runs.
            places[source] = min(places.get(source, (_LAST_PLACE, 0)), (target, 0 if target else -count))
    team: Json = {"name": name, "nodes": {}}
    for path in sorted(places, key=lambda path: (places[path], path)) or [UNNAMED]:
        _add_node(team, path.split("/"))
    for source, target, kind in sorted(edges[:_MOST_EDGES]):
        _add_edge(team, source.split("/"), target.split("/"), kind)
    return team


def _add_node(team: Json, path: list[str]) -> None:
    """Only our own engine's spans name the members of nested teams."""
    for name in path[:-1][: spec.MAX_NESTING - 1]:
        team = team["nodes"].setdefault(name, {})
        team |= {"kind": "team", "nodes": team.get("nodes", {})}
    team["nodes"].setdefault(path[-1], {})


def _add_edge(team: Json, source: list[str], target: list[str], kind: str) -> None:
    while source[1:] and target[1:] and source[0] == target[0] and "nodes" in team["nodes"].get(source[0], {}):
        team, source, target = team["nodes"][source[0]], source[1:], target[1:]
    edge = {"from": source[0], "to": target[0]} | ({} if kind == "handoff" else {"kind": kind})
    if {source[0], target[0]} <= team["nodes"].keys() and edge not in team.setdefault("edges", []):
        team["edges"].append(edge)
