import random
import re
from itertools import combinations, pairwise

import pytest
from playwright.sync_api import expect

from designer import actions, gallery
from designer.picture.links import links_of
from designer.picture.overlay import Overlay
from designer.picture.scene import place_nodes, route_links
from swarmstudio.engine import teamfile
from swarmstudio.engine.graph import Graph
from tests.designer.browser.conftest import middle, without_layout
from tests.designer.teams import desk

SIZES_ON_SCREEN = """all => all.map(
    one => parseFloat(getComputedStyle(one).fontSize) * one.getBoundingClientRect().width / one.offsetWidth
)"""


def test_nodes_are_moved_duplicated_and_deleted_and_each_step_can_be_undone(design, page):
    designer = design(desk() | {"layout": {"general": [0, 0], "flight": [400, 0]}})
    x, y = middle(designer.node("flight"))
    designer.drag(designer.node("flight"), (x, y + 160))
    moved = designer.saved()["layout"]["flight"]
    assert moved[0] == 400
    assert moved[1] > 100

    designer.node("general").click()
    designer.press("Duplicate")
    assert designer.saved()["nodes"]["general_2"] == desk()["nodes"]["general"]
    expect(designer.label("general_2", "flight")).to_be_visible()

    designer.node("flight").click()
    designer.press("Delete")
    draft = designer.saved()
    assert (list(draft["nodes"]), draft["edges"]) == (["general", "general_2"], [])

    for _ in range(3):
        designer.press("Undo")
    assert designer.saved() == desk() | {"layout": {"general": [0, 0], "flight": [400, 0]}}
    designer.press("Redo")
    assert designer.saved()["layout"]["flight"] == moved

    with page.expect_response("**/tidy/"):
        designer.press("Tidy")
    expect(designer.button("Redo")).to_be_disabled()
    assert designer.saved()["layout"]["flight"] != moved

    x, y = middle(designer.node("flight"))
    designer.drag(designer.node("flight").locator(".react-flow__handle"), (x - 100, y + 150))
    expect(designer.field("Name")).to_be_focused()
    assert designer.saved()["edges"][-1] == {"from": "flight", "to": "agent"}


def test_an_edge_is_clicked_to_set_its_kind_and_condition_and_each_kind_looks_different(design, page):
    designer = design(desk())
    line = page.locator(".wires .line")
    looks = set()

    designer.label("general", "flight").click()
    for kind in ("Handoff", "Delegate", "Flow"):
        designer.form.get_by_role("radio", name=kind).check()
        looks.add(line.evaluate("line => getComputedStyle(line).strokeDasharray + getComputedStyle(line).strokeWidth"))
    assert len(looks) == 3

    designer.node("general").click()
    page.mouse.click(*middle(line))
    designer.field("Taken").select_option("field")
    designer.field("Field").fill("approved")
    designer.field("Value").fill("true")
    expect(designer.label("general", "flight")).to_have_text("if approved = true")
    condition = {"field": "approved", "equals": True}
    assert designer.saved()["edges"] == [{"from": "general", "to": "flight", "kind": "flow", "if": condition}]

    designer.field("To").select_option("END")
    expect(designer.node("END")).to_be_visible()


def six_node_teams():
    names = ["triage", "billing", "refunds", "shipping", "accounts", "technical"]
    out = [{"from": "triage", "to": name, "when": f"The customer asks about {name}."} for name in names[1:]]
    back = [{"from": name, "to": "triage", "when": "It is about something else."} for name in names[1:]]
    chain = [{"from": a, "to": b, "when": f"It is time for {b}."} for a, b in pairwise(names)]
    shapes = {"fan": out, "hub": out + back, "chain": chain}
    return [{"name": shape, "nodes": {name: {} for name in names}, "edges": edges} for shape, edges in shapes.items()]


def test_on_a_laptop_labels_are_legible_and_cover_nothing(design, page):
    def apart(a, b):
        return a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]

    page.set_viewport_size({"width": 1280, "height": 720})
    for document in [*six_node_teams(), *(template.document for template in gallery.templates())]:
        design(document)
        expect(page.locator(".wires .line")).to_have_count(len(document.get("edges", [])))
        expect(page.locator(".box").first).to_be_visible()
        boxes = page.locator(".box, .wire-label:visible").evaluate_all(
            "all => all.map(one => one.getBoundingClientRect())"
        )
        sizes = page.locator(".wire-label:visible").evaluate_all(SIZES_ON_SCREEN)
        assert all(size >= 9.5 for size in sizes), document["name"]
        assert all(apart(a, b) for a, b in combinations(boxes, 2)), document["name"]
        middles = page.locator(".wires .line").evaluate_all(
            "all => all.map(line => line.getPointAtLength(line.getTotalLength() / 2)).map(({x, y}) => [x, y])"
        )
        assert all(abs(complex(*a) - complex(*b)) > 20 for a, b in combinations(middles, 2)), document["name"]


def test_an_exported_picture_routes_its_edges_as_the_canvas_does(design, page):
    """A grid with pairs, loops and edges that have to go round other nodes."""
    dice, names = random.Random(3), [f"n{number}" for number in range(12)]
    ends = [("n0", "n0"), ("n0", "n1"), ("n1", "n0"), *(dice.sample(names, 2) for _ in range(24)), ("n11", "END")]
    document = {
        "name": "Grid",
        "nodes": {name: {} for name in names},
        "edges": [{"from": source, "to": target, "kind": "flow"} for source, target in ends],
        "layout": {name: [at % 4 * 370, at // 4 * 230] for at, name in enumerate([*names, "END"])},
    }
    design(document)
    expect(page.locator(".wires .line")).to_have_count(len(ends))
    graph = Graph(teamfile.parse(document))
    links = links_of(graph, Overlay())
    routes = {id(route.link): route.curve for route in route_links(links, place_nodes(graph), with_labels=False)}

    lines, heads = (
        page.locator(f".wires .{part}").evaluate_all("all => all.map(one => one.getAttribute('d'))")
        for part in ("line", "head")
    )
    for link, line, head in zip(links, lines, heads, strict=True):
        curve, drawn = routes[id(link)], [*points_of(line)[:2], points_of(head)[0]]
        assert drawn == pytest.approx([curve.a, curve.b, curve.d], abs=0.5), (link.source, link.target)


def points_of(path):
    return [complex(float(x), float(y)) for x, y in re.findall(r"(-?[\d.]+) (-?[\d.]+)", path)]


def test_a_saved_team_is_inserted_and_opened_in_place_with_a_way_back(design, page, owner):
    actions.create_team(owner, desk() | {"name": "Air/Rail", "slug": "air-rail"})
    designer = design({"name": "Outer", "nodes": {"boss": {"prompt": "Lead."}}})
    designer.pick("+ Team", "Air/Rail")
    expect(designer.field("Name")).to_have_value("Air Rail")
    designer.connect("boss", "Air Rail")

    designer.node("Air Rail").dblclick()
    designer.node("flight").click()
    designer.field("Name").fill("pilot")
    page.get_by_role("navigation", name="Nested teams").get_by_role("button", name="Outer").click()

    expect(designer.node("boss")).to_be_visible()
    draft = without_layout(designer.saved())
    assert draft["edges"] == [{"from": "boss", "to": "Air Rail", "kind": "delegate"}]
    assert "slug" not in draft["nodes"]["Air Rail"]
    assert list(draft["nodes"]["Air Rail"]["nodes"]) == ["general", "pilot"]
    assert draft["nodes"]["Air Rail"]["edges"][0]["to"] == "pilot"


def test_odd_names_keep_their_order_and_a_broken_draft_opens_and_saves(design, page):
    names = ["10", "2", "__proto__", "no", "美元欧元转换", "مرحبا", '"]<img src=x>']
    broken = {
        "name": ["not", "text"],
        "nodes": {name: {} for name in names} | {"odd": 7, "inner": {"kind": "team", "nodes": "none"}},
        "edges": [{"from": "10", "to": "gone"}, "nonsense", {"from": "2", "to": "2", "kind": 5}],
        "layout": {"2": "here", "10": [1e300, 0]},
        "settings": {"seed": 2**63 - 1},
        "tools": {"1": None},
    }
    designer = design(broken)
    expect(page.locator(".box-title b")).to_have_text([*names, "odd", "inner"])
    for name in broken["nodes"]:
        designer.node(name).press("Enter")
        expect(designer.field("Name")).to_have_value(name)
    designer.node("__proto__").click()
    designer.field("Prompt").fill("Hello")

    draft = designer.saved()
    assert list(draft["nodes"]) == list(broken["nodes"])
    assert draft["nodes"].pop("__proto__") == {"prompt": "Hello"}
    del broken["nodes"]["__proto__"]
    assert draft | {"layout": 0} == broken | {"layout": 0}
