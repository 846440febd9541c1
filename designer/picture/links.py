"""The edges that a picture shows: those drawn in the team, and any others that an overlay marks."""

import json
from dataclasses import dataclass

from designer.picture.overlay import EdgeMark, Overlay
from swarmstudio.engine.graph import Graph, join_path, level_of
from swarmstudio.engine.spec import END, Condition, Edge


@dataclass(frozen=True)
class Arrow:
    source: str
    target: str  # each level has an END of its own, at the path that a member of that name would have
    kind: str
    meaning: str  # its `when` or `if`
    mark: EdgeMark | None

    @property
    def label(self) -> str:
        return self.mark.label if self.mark else self.meaning


def links_of(graph: Graph, overlay: Overlay) -> list[Arrow]:
    drawn = [(key, _meaning(edge)) for key, edge in graph.drawn_edges()]
    keys = {key for key, _ in drawn}
    return [
        Arrow(source, join_path(level_of(source), END) if target == END else target, kind, meaning, mark)
        for (source, target, kind), meaning in [*drawn, *((key, "") for key in overlay.edges if key not in keys)]
        for mark in [overlay.edges.get((source, target, kind))]
        if source in graph.nodes and (target == END or target in graph.nodes)
    ]


def _meaning(edge: Edge) -> str:
    match edge.condition:
        case Condition(contains=str(text)):
            return f"contains {text}"
        case Condition(field=str(name), equals=value):
            return f"{name} = {json.dumps(value, ensure_ascii=False)}"
        case Condition(equals=value):
            return f"equals {value}"
        case "otherwise":
            return "otherwise"
    return edge.when
