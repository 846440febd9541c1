"""Positions for the nodes of a draft, which need not be a valid team yet."""

from typing import Any

from designer.models import Document
from designer.picture import layout
from swarmstudio.engine.spec import MAX_NODES, TeamBase
from swarmstudio.engine.teamfile.shape import GUARD_LISTS
from swarmstudio.json_values import as_dict


def tidied(level: Document) -> dict[str, list[int]]:
    """A new layout for one level."""
    return _positions(level, {})


def with_layouts(level: Document) -> Document:
    """The document with a position for every node at every depth. Those that have one stay put."""
    nodes = as_dict(level.get("nodes"))
    if not 0 < len(nodes) <= MAX_NODES:
        return level
    inner = {name: with_layouts(node) if as_dict(node).get("kind") == "team" else node for name, node in nodes.items()}
    given = {name: point for name, point in as_dict(level.get("layout")).items() if _is_point(point)}
    return level | {"nodes": inner, "layout": _positions(level, given) | given}


def _positions(level: Document, given: dict[str, Any]) -> dict[str, list[int]]:
    names = list(as_dict(level.get("nodes")))[:MAX_NODES]
    if not names:
        return {}
    edges = level.get("edges")
    outline: Document = {
        "nodes": {name: {} for name in names},
        "edges": [_outline(edge) for edge in edges if isinstance(edge, dict)] if isinstance(edges, list) else [],
        "entry": level.get("entry") if level.get("entry") in names else None,
        "handoffs": "any" if level.get("handoffs") == "any" else "drawn",
        "layout": given,
        **{key: _guards(level.get(key)) for key in GUARD_LISTS},
    }
    return {name: [round(x), round(y)] for name, (x, y) in layout.positions(TeamBase.model_validate(outline)).items()}


def _outline(edge: Document) -> Document:
    """All that the layout asks of an edge: its ends, its kind, and whether the canvas gives it a label."""
    kind = edge.get("kind") if edge.get("kind") in ("delegate", "flow") else "handoff"
    is_labelled = kind != "flow" or "if" in edge or "each" in edge
    return {"from": str(edge.get("from")), "to": str(edge.get("to")), "kind": kind, "when": "…" * is_labelled}


def _guards(listed: object) -> list[Document]:
    """All that the layout asks of a guard is its node."""
    nodes = (as_dict(guard).get("node") for guard in listed) if isinstance(listed, list) else ()
    return [{"node": str(node), "pass_if": {"equals": True}} for node in nodes]


def _is_point(value: object) -> bool:
    return (
        isinstance(value, list)
        and len(value) == 2
        and all(type(number) in (int, float) and abs(number) < 1e9 for number in value)
    )
