"""The edges that a picture shows: those drawn in the team, and any others that an overlay marks."""

import json
from dataclasses import dataclass

from designer.picture.overlay import EdgeMark, Overlay
from swarmstudio.engine.graph import Graph, join_path, level_of
from swarmstudio.engine.spec import END, Condition, Edge
from swarmstudio.text import as_text, lone_placeholder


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
    test = _test(edge.condition) if isinstance(edge.condition, Condition) else edge.condition
    each = None if edge.each is None else f"each of {_name(edge.each) if isinstance(edge.each, str) else 'a list'}"
    if edge.kind == "flow":
        return ", ".join(filter(None, (test, each))) or edge.when
    gate = f"if {test}" if isinstance(edge.condition, Condition) else test
    return ": ".join(filter(None, (gate, edge.when)))


def _test(condition: Condition) -> str:
    subject = condition.field or _name(condition.value or "")
    if condition.contains is not None:
        test = f"contains {condition.contains}"
    elif condition.one_of:
        test = f"is one of {', '.join(map(as_text, condition.one_of))}"
    elif "equals" in condition.model_fields_set:
        test = f"= {json.dumps(condition.equals, ensure_ascii=False)}" if subject else f"equals {condition.equals}"
    else:
        bounds = {"above": condition.above, "below": condition.below}
        test = " and ".join(f"{key} {str(to).removesuffix('.0')}" for key, to in bounds.items() if to is not None)
    return f"{subject} {test}".strip()


def _name(template: str) -> str:
    return (lone_placeholder(template) or template).removeprefix("state.").removeprefix("node.")
