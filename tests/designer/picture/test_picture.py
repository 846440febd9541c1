import random
import re
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest

from designer import gallery
from designer.picture import layout, mermaid, style, svg
from designer.picture.links import links_of
from designer.picture.overlay import EdgeMark, NodeMark, Overlay
from designer.picture.scene import place_nodes, route_links
from swarmstudio.engine import teamfile
from swarmstudio.engine.graph import Graph
from tests.engine.script import team

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = '"]) --> <script>x</script> & #35; `\x01'


def spec(*arguments, **keys):
    return teamfile.parse(team(*arguments, **keys))


def elements(picture, tag, css=""):
    return [found for found in ElementTree.fromstring(picture).iter(SVG + tag) if css in found.get("class", "")]


@pytest.mark.parametrize("size", [1, 2, 3, 4, 7, 12, 13, 200])
@pytest.mark.parametrize("arrow", ["any", ">", "?", "-"])
def test_no_two_nodes_overlap(size, arrow):
    names, dice = [f"n{number}" for number in range(size)], random.Random(size)
    edges = [f"{dice.choice(names)} {arrow} {dice.choice(names)}" for _ in range(2 * size) if arrow != "any"]
    placed = layout.positions(spec(" ".join(names), *edges, handoffs="any" if arrow == "any" else "drawn"))
    assert list(placed) == names
    assert all(abs(a[0] - b[0]) > 240 or abs(a[1] - b[1]) > 76 for a, b in combinations(placed.values(), 2))


def test_workers_stand_in_a_row_below_their_supervisor():
    placed = layout.positions(spec("a b boss c", "boss ? a", "boss ? b", "boss ? c", entry="boss"))
    assert placed["boss"][1] < placed["a"][1] == placed["b"][1] == placed["c"][1]
    assert placed["boss"][0] == placed["b"][0]


def test_a_swarm_is_a_ring_with_its_entry_on_top():
    placed = layout.positions(spec("a b c d", handoffs="any"))
    assert placed["d"][0] < placed["a"][0] == placed["c"][0] < placed["b"][0]
    assert placed["a"][1] < placed["b"][1] == placed["d"][1] < placed["c"][1]


def test_a_given_layout_is_kept_and_new_nodes_go_below_it():
    placed = layout.positions(spec("a b c", layout={"a": [5, 7], "b": [-300, 40], "gone": [0, 900]}))
    assert (placed["a"], placed["b"]) == ((5, 7), (-300, 40))
    assert 40 + 76 < placed["c"][1] < 900


@pytest.mark.parametrize("template", gallery.templates(), ids=lambda template: template.slug)
def test_in_a_template_no_edge_or_label_covers_a_node_or_another_label(template):
    graph = Graph(teamfile.parse(template.document))
    boxes = place_nodes(graph)
    cards = [box for path, box in boxes.items() if path not in graph.levels]
    routes = route_links(links_of(graph, Overlay()), boxes, with_labels=True)
    pills = [route.pill for route in routes if route.label]
    assert not any(a.overlap(b) for a, b in combinations(cards + pills, 2))
    assert not any(card.holds(route.curve.at(t / 10)) for route in routes for card in cards for t in range(1, 10))


def test_two_way_edges_have_their_own_curves():
    graph = Graph(spec("a b", "a > b", "b > a"))
    there, back = route_links(links_of(graph, Overlay()), place_nodes(graph), with_labels=False)
    assert abs(there.curve.at(0.5) - back.curve.at(0.5)) > 30


def test_an_open_swarm_has_a_spoke_for_each_agent_and_no_arrows():
    guard = {"node": "check", "pass_if": {"equals": "ok"}}
    picture = svg.draw(spec("a b c d e check", handoffs="any", input_guards=[guard]))
    assert (len(elements(picture, "path", "p-spoke")), elements(picture, "g", "p-handoff")) == (5, [])


def test_an_overlay_adds_taken_edges_with_weight_label_and_link():
    overlay = Overlay(
        edges={("a", "b", "handoff"): EdgeMark(8, "8 runs", "/runs/?a=1&b=2"), ("b", "a", "handoff"): EdgeMark(2)},
        nodes={"c": NodeMark(unused=True), "a": NodeMark("3 s", href="javascript:x")},
    )
    picture = svg.draw(spec("a b c", handoffs="any"), overlay)
    assert [line.get("stroke-width") for line in elements(picture, "path", "p-line")] == ["5.5", "2.5"]
    assert [link.get("href") for link in elements(picture, "a")] == ["/runs/?a=1&b=2"]
    assert {"8 runs", "3 s", "never used"} <= {text.text for text in elements(picture, "text")}


def test_names_stay_text_in_svg():
    name = HOSTILE.replace("/", "")
    picture = svg.draw(spec({name: {"description": HOSTILE}, "b": {}}, {"from": name, "to": "b", "when": HOSTILE}))
    assert not elements(picture, "script")
    assert any(title.text.startswith(name.replace("\x01", "")) for title in elements(picture, "title"))


def test_names_stay_text_in_mermaid():
    name = HOSTILE.replace("/", "")
    lines = mermaid.draw(spec({name: {}, "end": {}}, {"from": name, "to": "end", "when": "a|b\nc"})).splitlines()
    assert re.fullmatch(r'  n0\("([\w -]|#\d+;)+"\)', lines[1])
    assert lines[2:] == ['  n1("end")', '  n0 -->|"a#124;b c"| n1']


def test_mermaid_shows_nesting_and_the_three_kinds_of_edge():
    inner = {"kind": "team", "nodes": {"x": {}}}
    assert mermaid.draw(spec({"a": {}, "b": {}, "t": inner}, "a > b", "b ? t", "b - END")).split("\n  ") == [
        "flowchart TD",
        'n0("a")',
        'n1("b")',
        'subgraph n2["t"]',
        '  n3("x")',
        "end",
        'n4(["END"])',
        "n0 --> n1",
        "n1 -.-> n2",
        "n1 ==> n4\n",
    ]


def test_mermaid_fades_the_edges_that_a_run_did_not_take():
    swarm = {"kind": "team", "handoffs": "any", "nodes": {"x": {}, "y": {}}}
    overlay = Overlay({("a", "b", "handoff"): EdgeMark(1, "2"), ("a", "t", "handoff"): EdgeMark(unused=True)})
    lines = mermaid.draw(spec({"a": {}, "b": {}, "t": swarm}, "a > b", "a > t"), overlay).splitlines()
    edges = [line.strip() for line in lines if "-->" in line]
    assert edges[2:] == ['n0 -->|"2"| n1', 'n0 -->|"not taken"| n2']
    assert lines[-1].startswith("  linkStyle 3 stroke:")


def test_a_stand_alone_picture_has_the_colours_of_the_pages():
    css = (Path(__file__).parents[3] / "static/css/base.css").read_text()
    assert [
        name for name, (light, dark) in style.PALETTE.items() if f"--{name}: light-dark({light}, {dark})" not in css
    ] == []
    assert "var(" not in svg.draw(spec("a"), standalone=True)


def test_guards_stand_beside_the_entry_and_the_end_and_move_nothing_else():
    edges = [{"from": "a", "to": to, "kind": "flow"} for to in "bc"]
    guards = {f"{stage}_guards": [{"node": stage, "pass_if": {"equals": "ok"}}] for stage in ("input", "output")}
    plain = layout.positions(spec({name: {} for name in "abc"}, *edges))
    guarded = layout.positions(spec({name: {} for name in ("input", "output", *"abc")}, *edges, **guards))

    assert len({(guarded[name][0] - x, guarded[name][1] - y) for name, (x, y) in plain.items()}) == 1
    step = layout.NODE.real + layout.GAP.real
    assert guarded["input"] == (guarded["a"][0] - step, guarded["a"][1])
    assert guarded["output"] == (guarded["c"][0] + step, guarded["c"][1])
