from itertools import combinations

import pytest

from designer import gallery
from runs.inspector.topology import allowed_edges, shapes
from swarmstudio.engine import teamfile
from swarmstudio.engine.graph import Graph, level_of
from tests.runs.inspector.teams import swarm


def shared_area(a, b):
    across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
    return max(across, 0) * max(down, 0)


@pytest.mark.parametrize("template", gallery.templates(), ids=lambda template: template.slug)
def test_every_node_has_a_place_of_its_own_inside_its_team(template):
    graph = Graph(teamfile.parse(template.document))
    placed = {shape.path: shape for shape in shapes(graph)}
    assert {path for path, shape in placed.items() if shape.kind != "end"} == graph.nodes.keys()
    for a, b in combinations(placed.values(), 2):
        if level_of(a.path) == level_of(b.path):
            assert shared_area(a, b) == 0
        elif level_of(b.path) == a.path:
            assert shared_area(a, b) == pytest.approx(b.width * b.height)


@pytest.mark.parametrize(("agents", "edges"), [(3, 6), (40, 0)])
def test_an_open_swarm_lists_its_edges_only_while_they_can_be_read(agents, edges):
    graph = Graph(teamfile.parse(swarm(*(f"agent{n}" for n in range(agents)))))
    assert len(list(allowed_edges(graph))) == edges
