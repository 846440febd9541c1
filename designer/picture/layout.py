"""Where the nodes of one level go: a ring for a swarm, layers for flows and supervisors.

A point or size is a complex number, x + yj.
"""

import cmath
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations, count
from statistics import fmean

from swarmstudio.engine.spec import END, TeamBase

NODE = 240 + 76j
GAP = 70 + 90j
LABEL_GAP = 230  # between neighbours that an edge with a label joins side to side
LABEL_ROW_GAP = 140  # between rows, for two labels of two lines
MOST_ON_A_RING = 12

Points = dict[str, complex]
Successors = dict[str, list[str]]


def positions(team: TeamBase) -> dict[str, tuple[float, float]]:
    """The top left corner of each node, and of END if an edge leads there. Those in the team's `layout` stay put."""
    names = members(team)
    given = {name: complex(*team.layout[name]) for name in names if name in team.layout}
    if given:
        start = complex(min(at.real for at in given.values()), max(at.imag for at in given.values()))
        rest = [name for name in names if name not in given]
        below = _corners(_rows(_wrap(rest), dict.fromkeys(rest, NODE), GAP.real, GAP.imag), dict.fromkeys(rest, NODE))
        corners = given | {name: start + (NODE + GAP).imag * 1j + at for name, at in below.items()}
    else:
        corners = arrange(team, dict.fromkeys(names, NODE))
    return {name: (corners[name].real, corners[name].imag) for name in names}


def members(team: TeamBase) -> list[str]:
    return list(dict.fromkeys([*team.nodes, *(END for edge in team.edges if edge.to == END)]))


def _guards_apart(team: TeamBase) -> set[str]:
    """The guards that no edge touches, which stand beside the rest."""
    return team.guard_names - {team.entry_name, *(end for edge in team.edges for end in (edge.source, edge.to))}


def is_ring(team: TeamBase) -> bool:
    size = len(team.nodes.keys() - _guards_apart(team))
    pairs = {(edge.source, edge.to) for edge in team.edges}
    goes_round = len(pairs) >= size and any(target == team.entry_name for _, target in pairs)
    is_swarm = team.handoffs == "any" or (goes_round and all(edge.kind == "handoff" for edge in team.edges))
    return is_swarm and 3 <= size <= MOST_ON_A_RING


def arrange(team: TeamBase, sizes: Mapping[str, complex]) -> Points:
    """Top left corners for boxes of these sizes, whatever the team's `layout` says."""
    apart = _guards_apart(team)
    guards = [name for name in sizes if name in apart]
    corners = _arrange_members(team, {name: size for name, size in sizes.items() if name not in guards})
    before = {guard.node for guard in team.input_guards}
    entry, last = corners.get(team.entry_name, 0j), max(corners.values(), key=lambda at: at.imag, default=0j)
    for name in guards:
        # An input guard goes left of the entry's row, and an output guard right of the last row.
        top = (entry if name in before else last).imag
        row = [other for other, at in corners.items() if -sizes[other].imag < at.imag - top < sizes[name].imag]
        left = min((corners[other].real for other in row), default=0) - GAP.real - sizes[name].real
        right = max(((corners[other] + sizes[other]).real for other in row), default=0) + GAP.real
        corners[name] = complex(left if name in before else right, top)
    return _corners({name: at + sizes[name] / 2 for name, at in corners.items()}, sizes) if guards else corners


def _arrange_members(team: TeamBase, sizes: Mapping[str, complex]) -> Points:
    successors: Successors = {name: [] for name in sorted(sizes, key=lambda name: name != team.entry_name)}
    for edge in team.edges:
        if edge.source in sizes and edge.to in sizes:
            successors[edge.source].append(edge.to)
    labelled = any(edge.when or edge.condition or edge.each for edge in team.edges)
    if is_ring(team):
        order, _ = _walk(successors)
        return _corners(_ring(order, sizes, complex(LABEL_GAP, 170) if labelled else GAP), sizes)
    layers = _layers(successors)
    if all(len(layer) == 1 for layer in layers) and len(team.edges) < len(layers):
        chain = [name for (name,) in layers]
        return _corners(_snake(chain, sizes, LABEL_GAP if labelled else GAP.real), sizes)
    rows = [row for layer in layers for row in _wrap(layer)]
    # A wide row makes the view small and its labels large, and leaves height to spare for them.
    spare = LABEL_ROW_GAP * (max(map(len, rows)) - 2) / (len(rows) - 1 or 1)
    down = max(LABEL_ROW_GAP, min(spare, 3 * LABEL_ROW_GAP)) if any(edge.when for edge in team.edges) else GAP.imag
    return _corners(_rows(rows, sizes, GAP.real, down), sizes)


def _walk(successors: Successors) -> tuple[list[str], list[str]]:
    """Depth first from the entry: the nodes as they are met, and in an order where only loops point backwards."""
    met: dict[str, None] = {}
    left: list[str] = []

    def visit(name: str) -> None:
        if name not in met:
            met[name] = None
            for target in successors[name]:
                visit(target)
            left.append(name)

    for name in successors:
        visit(name)
    return list(met), left[::-1]


def _layers(successors: Successors) -> list[list[str]]:
    met, forwards = _walk(successors)
    index = {name: position for position, name in enumerate(forwards)}
    parents: Successors = defaultdict(list)
    depth = dict.fromkeys(forwards, 0)
    for name in forwards:
        for target in successors[name]:
            if index[target] > index[name]:
                depth[target] = max(depth[target], depth[name] + 1)
                parents[target].append(name)
    layers = [[name for name in met if depth[name] == level] for level in range(max(depth.values()) + 1)]
    across: dict[str, float] = {}
    for layer in layers:
        layer.sort(key=lambda name: fmean([across[parent] for parent in parents[name]] or [0]))
        across |= {name: position - len(layer) / 2 for position, name in enumerate(layer)}
    return layers


def _wrap(names: Sequence[str]) -> list[Sequence[str]]:
    width = max(6, math.isqrt(len(names)))
    return [names[start : start + width] for start in range(0, len(names), width)]


def _rows(rows: Sequence[Sequence[str]], sizes: Mapping[str, complex], across: float, down: float) -> Points:
    centres, top = {}, 0.0
    for row in rows:
        left = -sum(sizes[name].real + across for name in row) / 2
        for name in row:
            centres[name] = complex(left, top) + sizes[name] / 2
            left += sizes[name].real + across
        top += max(sizes[name].imag for name in row) + down
    return centres


def _snake(chain: Sequence[str], sizes: Mapping[str, complex], across: float) -> Points:
    """Left to right, then back along the next row."""
    width = max(3, math.isqrt(len(chain) // 2))
    cell = _largest(sizes) + complex(across, GAP.imag)
    places = {name: divmod(position, width) for position, name in enumerate(chain)}
    return {
        name: complex((width - 1 - column if row % 2 else column) * cell.real, row * cell.imag)
        for name, (row, column) in places.items()
    }


def _ring(names: Sequence[str], sizes: Mapping[str, complex], gap: complex) -> Points:
    """The smallest ellipse, entry on top, on which no two boxes are closer than the gap."""
    spokes = [cmath.rect(1, math.tau * (step / len(names) - 0.25)) for step in range(len(names))]
    room = _largest(sizes) + gap

    def fits(points: list[complex]) -> bool:
        return all(abs((a - b).real) >= room.real or abs((a - b).imag) >= room.imag for a, b in combinations(points, 2))

    # From five nodes on it is the canvas's height that runs out, and labels need the width.
    stretch = 2.2 if len(names) >= 5 and gap != GAP else 1.6
    rings = ([complex(stretch * spoke.real, spoke.imag) * radius for spoke in spokes] for radius in count(170, 10))
    return dict(zip(names, next(ring for ring in rings if fits(ring)), strict=True))


def _largest(sizes: Mapping[str, complex]) -> complex:
    return complex(max(size.real for size in sizes.values()), max(size.imag for size in sizes.values()))


def _corners(centres: Points, sizes: Mapping[str, complex]) -> Points:
    corners = {name: centre - sizes[name] / 2 for name, centre in centres.items()}
    left = min((at.real for at in corners.values()), default=0)
    top = min((at.imag for at in corners.values()), default=0)
    return {name: complex(round(at.real - left), round(at.imag - top)) for name, at in corners.items()}
