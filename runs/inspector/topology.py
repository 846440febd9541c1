"""Where a team's nodes stand in the topology, with each nested team opened up inside its frame."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from designer.picture.layout import arrange, members, positions
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph, join_path
from swarmstudio.engine.spec import END, TeamBase

# A point or size is a complex number, as in designer.picture.
BOX = 184 + 56j
END_BOX = 70 + 32j
SHRINK = 0.78  # the designer's boxes are larger
PADDING, TITLE = 22, 18
LARGEST_DRAWN_SWARM = 8


@dataclass(frozen=True)
class Shape:
    path: str
    kind: str
    colour: int
    entry: bool
    guard: bool
    x: float
    y: float
    width: float
    height: float


def shapes(graph: Graph, level: str = "") -> list[Shape]:
    """Each frame comes before what it holds. The top left corner of them all is (0, 0)."""
    team = graph.levels[level].team
    inner = {name: shapes(graph, join_path(level, name)) for name, node in team.nodes.items() if node.kind == "team"}
    sizes = {name: _frame_size(inner[name]) if name in inner else BOX for name in members(team)}
    placed = []
    for name, corner in _corners(team, sizes).items():
        path, size = join_path(level, name), sizes[name]
        if name == END:
            corner, size = corner + (BOX - END_BOX) / 2, END_BOX
        kind = "end" if name == END else team.nodes[name].kind
        box = corner.real, corner.imag, size.real, size.imag
        placed.append(Shape(path, kind, graph.colour(path), name == team.entry_name, name in team.guard_names, *box))
        placed += _moved(inner.get(name, ()), corner.real + PADDING, corner.imag + PADDING + TITLE)
    return _moved(placed, -min(shape.x for shape in placed), -min(shape.y for shape in placed))


def _corners(team: TeamBase, sizes: dict[str, complex]) -> dict[str, complex]:
    """As the designer has them, unless a frame needs more room than it had there."""
    if team.layout and set(sizes.values()) == {BOX}:
        return {name: complex(x, y) * SHRINK for name, (x, y) in positions(team).items()}
    # Edges carry turn numbers here, and need no room for their sentences.
    bare = [edge.model_copy(update={"when": "", "condition": None, "each": None}) for edge in team.edges]
    return arrange(team.model_copy(update={"edges": bare}), sizes)


def _frame_size(held: list[Shape]) -> complex:
    right = max(shape.x + shape.width for shape in held)
    bottom = max(shape.y + shape.height for shape in held)
    return complex(right + 2 * PADDING, bottom + 2 * PADDING + TITLE)


def _moved(group: Iterable[Shape], right: float, down: float) -> list[Shape]:
    return [replace(shape, x=round(shape.x + right, 1), y=round(shape.y + down, 1)) for shape in group]


def is_crowded(graph: Graph, level: str) -> bool:
    """Whether so many agents may all hand off to each other that the edges not taken would hide the rest."""
    team = graph.levels[level].team
    return team.handoffs == "any" and len(team.nodes) > LARGEST_DRAWN_SWARM


def allowed_edges(graph: Graph) -> Iterator[Json]:
    for level in graph.levels.values():
        paths = [join_path(level.path, name) for name in level.team.nodes]
        crowded = is_crowded(graph, level.path)
        for edge in level.team.edges if crowded else (edge for path in paths for edge in graph.edges(path)):
            ends = {"from": join_path(level.path, edge.source), "to": join_path(level.path, edge.to)}
            yield {**ends, "kind": edge.kind, "when": edge.when}
