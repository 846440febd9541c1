import pytest

from runs.proposals import changes
from swarmstudio.engine import teamfile

DRAFT = teamfile.load("""
name: Shop
nodes:
  front: {prompt: Greet., tools: [orders], examples: [hello]}
  returns: {prompt: Take back., must_hand_off: true}
  inner: {kind: team, nodes: {a: {prompt: A.}, b: {prompt: B.}}, edges: [{from: a, to: b}]}
edges:
  - {from: front, to: returns, when: A return., examples: [It broke]}
  - {from: front, to: inner}
tools:
  orders: {kind: http, url: "https://shop.test/orders", headers: {X-Key: private}, approval: true}
layout: {front: [0, 0], returns: [300, 0]}
""")


def changed(text):
    return changes.apply(DRAFT, changes.read(text))


def test_the_model_sees_no_example_address_or_header_and_its_echo_loses_none():
    shown = teamfile.dump(changes.shown(DRAFT))
    assert not [word for word in ("hello", "It broke", "shop.test", "private", "layout") if word in shown]
    assert changed(f"Here it is:\n```yaml\n{shown}```\nAnything else?") == DRAFT


def test_a_change_sets_and_unsets_keys_and_adds_to_examples():
    after = changed("""
nodes: {returns: {must_hand_off: null}, inner: {nodes: {b: {prompt: Bee.}}}}
edges: [{from: front, to: returns, when: A refund., examples: [Money back]}, {from: returns, to: front}]
""")
    assert after["nodes"]["returns"] == {"prompt": "Take back."}
    assert after["nodes"]["inner"]["nodes"] == {"a": {"prompt": "A."}, "b": {"prompt": "Bee."}}
    assert after["edges"] == [
        {"from": "front", "to": "returns", "when": "A refund.", "examples": ["It broke", "Money back"]},
        {"from": "front", "to": "inner"},
        {"from": "returns", "to": "front"},
    ]


def test_a_removed_node_takes_its_edges_and_its_place():
    after = changed("remove: [returns]\nnodes: {inner: {remove: a -> b}}")
    assert (list(after["nodes"]), list(after["layout"])) == (["front", "inner"], ["front"])
    assert (after["edges"], after["nodes"]["inner"]["edges"]) == ([{"from": "front", "to": "inner"}], [])


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("tools: {mail: {kind: http, url: 'https://mail.test'}}", ["mail"]),
        ("tools: {orders: {url: 'https://other.test'}}", ["orders"]),
        ("tools: {orders: {approval: false}}", ["orders"]),
        ("nodes: {returns: {tools: [orders]}}", ["orders"]),
        ("nodes: {inner: {nodes: {a: {tools: [read_web_page]}}}}", ["read_web_page"]),
        ("nodes: {step: {kind: tool, tool: a_plugin}}", ["a_plugin"]),
        ("edges: [{from: front, to: inner, run: orders}]", ["orders"]),
        ("nodes: {front: {prompt: Wave., tools: [orders, ask_user]}}", []),
        ("tools: {stock: {kind: fixed, reply: Plenty.}}", []),
    ],
)
def test_every_way_to_reach_further_outside_is_noticed(text, named):
    assert changes.new_outside_tools(DRAFT, changed(text)) == named
