"""A run as a file to take away."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from designer.picture import mermaid, svg
from designer.picture.overlay import EdgeMark, NodeMark, Overlay
from runs.models import Run
from runs.representation import run_json
from runs.store import log
from swarmstudio.engine.graph import EdgeKey, Graph
from swarmstudio.engine.state import report
from swarmstudio.engine.state.records import State
from swarmstudio.text import counted

LISTED_TURNS = 6


@dataclass(frozen=True)
class Format:
    content_type: str
    write: Callable[[Run], str]


def _markdown(run: Run) -> str:
    return report.output(*log.graph_and_state(run))


def _json(run: Run) -> str:
    events = [json.loads(line) for line in log.lines(run.id)]
    whole = {"run": run_json(run), "team": json.loads(run.version.document), "events": events}
    return json.dumps(whole, ensure_ascii=False, indent=2)


def _mermaid(run: Run) -> str:
    return mermaid.draw(run.version.spec, _overlay(*log.graph_and_state(run)))


def _svg(run: Run) -> str:
    return svg.draw(run.version.spec, _overlay(*log.graph_and_state(run)), standalone=True)


def _overlay(graph: Graph, state: State) -> Overlay:
    taken: dict[EdgeKey, list[int]] = defaultdict(list)
    for hop in state.hops:
        if hop.kind != "return" and hop.source in graph.nodes and hop.target in graph.nodes:
            taken[hop.source, hop.target, "handoff" if hop.kind == "fork" else hop.kind].append(hop.turn)
    edges = {key: EdgeMark(unused=True) for key, _ in graph.drawn_edges()}
    edges |= {(*way_out, "flow"): EdgeMark(weight=times) for way_out, times in Counter(state.exits).items()}
    edges |= {key: EdgeMark(weight=len(turns), label=_listed(turns)) for key, turns in taken.items()}
    turns = Counter(turn.node for turn in (*state.turns, *state.guard_turns))
    nodes = {path: _node_mark(turns[path]) for path in graph.nodes if path not in graph.levels}
    return Overlay(edges=edges, nodes=nodes)


def _node_mark(turns: int) -> NodeMark:
    return NodeMark(note=counted(turns, "turn")) if turns else NodeMark(note="not reached", unused=True)


def _listed(turns: list[int]) -> str:
    more = len(turns) - LISTED_TURNS
    return ", ".join(map(str, turns[:LISTED_TURNS])) + (f" and {more} more" if more > 0 else "")


FORMATS = {
    "md": Format("text/markdown; charset=utf-8", _markdown),
    "json": Format("application/json", _json),
    "mmd": Format("text/plain; charset=utf-8", _mermaid),
    "svg": Format("image/svg+xml", _svg),
}
