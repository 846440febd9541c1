"""A whole team placed on one sheet, with its nested teams open."""

from collections import defaultdict
from dataclasses import dataclass

from designer.picture import layout
from designer.picture.geometry import Box, Curve, around
from designer.picture.lettering import width_of, wrap
from designer.picture.links import Arrow
from designer.picture.routing import EdgeRouter
from swarmstudio.engine.graph import Graph, join_path
from swarmstudio.engine.spec import NestedTeam, TeamBase

LABEL_SIZE = 11.5
LABEL_LINE = 14
_LABEL_ROOM = 150
_END = 76 + 36j
_FRAME_MARGIN = 28
_FRAME_HEAD = 34
_FARTHEST = 100_000
# Past these, labels could not be read and there is no free way round, so neither is looked for.
_MOST_LABELS = 80
_MOST_STEERED = 120


@dataclass(frozen=True)
class Route:
    link: Arrow
    curve: Curve
    label: list[str]  # its lines
    pill: Box


def place_nodes(graph: Graph) -> dict[str, Box]:
    """Every box by path, a nested team's frame before its members."""
    return _place_level(graph.team, "")


def _place_level(team: TeamBase, level: str) -> dict[str, Box]:
    inner = {
        name: _place_level(node, join_path(level, name))
        for name, node in team.nodes.items()
        if isinstance(node, NestedTeam)
    }
    bounds = {name: around(boxes.values(), _FRAME_MARGIN) for name, boxes in inner.items()}
    sizes = dict.fromkeys(layout.members(team), layout.NODE)
    sizes |= {name: bound.size + _FRAME_HEAD * 1j for name, bound in bounds.items()}
    # A saved layout has room for closed teams only.
    if inner or any(abs(value) > _FARTHEST for point in team.layout.values() for value in point):
        corners = layout.arrange(team, sizes)
    else:
        corners = {name: complex(*point) for name, point in layout.positions(team).items()}
    boxes = {}
    for name, size in sizes.items():
        boxes[join_path(level, name)] = Box(corners[name] + size / 2, size if name in team.nodes else _END)
        for path, box in inner.get(name, {}).items():
            boxes[path] = Box(box.centre - bounds[name].corner + corners[name] + _FRAME_HEAD * 1j, box.size)
    return boxes


def route_links(links: list[Arrow], boxes: dict[str, Box], with_labels: bool) -> list[Route]:
    bundles: dict[frozenset[str], list[Arrow]] = defaultdict(list)
    for link in links:
        if link.source in boxes and link.target in boxes:
            bundles[frozenset((link.source, link.target))].append(link)
    router = EdgeRouter([box for box in boxes.values() if box.size in (layout.NODE, _END)])
    drawn = []
    for ends, bundle in bundles.items():
        source, pair = bundle[0].source, (boxes[bundle[0].source], boxes[bundle[0].target])
        obstacles = _obstacles(ends, boxes) if len(links) <= _MOST_STEERED else []
        lanes = router.curves(*pair, [link.source == source for link in bundle], obstacles)
        drawn += [(link, curve, pair, len(bundle) > 1) for link, curve in zip(bundle, lanes, strict=True)]
    routes = {}
    # A short edge has the fewest spots for its label, so it chooses first.
    lengths = [round(abs(first.centre - second.centre)) for _, _, (first, second), _ in drawn]
    for index in sorted(range(len(drawn)), key=lengths.__getitem__):
        link, curve, pair, has_twin = drawn[index]
        label = wrap(link.label, LABEL_SIZE, _LABEL_ROOM) if with_labels and len(links) <= _MOST_LABELS else []
        pill = router.label(_size_of(label), curve, *pair, has_twin) if label else Box(curve.at(0.5), 0)
        routes[index] = Route(link, curve, label, pill)
    return [routes[index] for index in range(len(drawn))]


def _obstacles(ends: frozenset[str], boxes: dict[str, Box]) -> list[Box]:
    """Every box but the ends, the frames around them and their members."""
    return [
        box
        for path, box in boxes.items()
        if not any(f"{path}/".startswith(f"{end}/") or end.startswith(f"{path}/") for end in ends)
    ]


def _size_of(label: list[str]) -> complex:
    return complex(max(width_of(line, LABEL_SIZE) for line in label) + 14, LABEL_LINE * len(label) + 8)
