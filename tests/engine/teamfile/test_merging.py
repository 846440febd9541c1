import json

import pytest

from swarmstudio.engine import teamfile

A_B, B_C, A_C = "{from: a, to: b}", "{from: b, to: c}", "{from: a, to: c}"


def merged(base, preferred, other):
    result = teamfile.merge(*(teamfile.load_data(text) for text in (base, preferred, other)))
    return json.dumps(result.document), [teamfile.spell_place(place) for place in result.clashes]


def written(text):
    return json.dumps(teamfile.load_data(text))


@pytest.mark.parametrize(
    ("base", "one", "two", "both"),
    [
        (
            "nodes: {a: {}, b: {}}",
            "nodes: {a: {x: 1}, b: {}}",
            "nodes: {a: {}, b: {y: 2}}",
            "nodes: {a: {x: 1}, b: {y: 2}}",
        ),
        ("nodes: {a: {x: 1, y: 1}}", "nodes: {a: {x: true, y: 1}}", "nodes: {a: {x: 1}}", "nodes: {a: {x: true}}"),
        ("nodes: {a: 1, b: 1}", "nodes: {z: 1, b: 1}", "nodes: {a: 1, b: 2}", "nodes: {z: 1, b: 2}"),
        ("nodes: {a: 1, b: 1}", "nodes: {b: 1, a: 1}", "nodes: {a: 2, b: 1, c: 1}", "nodes: {b: 1, a: 2, c: 1}"),
        ("nodes: {a: 1}", "nodes: {z: 1}", "nodes: {a: 1, c: 1}", "nodes: {z: 1, c: 1}"),
        ("name: x", "name: y", "name: y", "name: y"),
        (
            f"edges: [{A_B}, {B_C}]",
            f"edges: [{B_C}, {A_C}]",
            f"edges: [{A_B}, {{from: b, to: c, when: x}}]",
            f"edges: [{{from: b, to: c, when: x}}, {A_C}]",
        ),
        (
            f"nodes: {{t: {{edges: [{A_B}, {B_C}]}}}}",
            f"nodes: {{t: {{edges: [{A_B}]}}}}",
            f"nodes: {{t: {{edges: [{B_C}]}}}}",
            "nodes: {t: {edges: []}}",
        ),
    ],
)
def test_changes_to_different_things_are_both_kept_in_order(base, one, two, both):
    assert merged(base, one, two) == merged(base, two, one) == (written(both), [])


def test_two_people_can_each_start_the_same_section():
    assert merged("{}", "tools: {a: 1}", "tools: {b: 1}") == (written("tools: {b: 1, a: 1}"), [])


@pytest.mark.parametrize(
    ("base", "preferred", "other", "clashes"),
    [
        ("nodes: {a: {prompt: x}}", "nodes: {a: {prompt: y}}", "nodes: {a: {prompt: z}}", ["nodes.a.prompt"]),
        ("nodes: {a: {prompt: x}}", "nodes: {}", "nodes: {a: {prompt: z}}", ["nodes.a"]),
        ("nodes: {}", "nodes: {a: {prompt: y}}", "nodes: {a: {role: z}}", ["nodes.a"]),
        ("nodes: {a: {}}", "nodes: [a]", "nodes: {a: {}, b: {}}", ["nodes"]),
        (f"edges: [{A_B}]", "edges: []", "edges: [{from: a, to: b, when: x}]", ["edges.a → b"]),
        ("nodes: {layout: 1}", "nodes: {layout: 2}", "nodes: {layout: 3}", ["nodes.layout"]),
        ("layout: {a: [0, 0]}", "layout: {a: [1, 1]}", "layout: {a: [2, 2]}", []),
    ],
)
def test_two_changes_to_one_thing_clash_unless_it_is_a_position(base, preferred, other, clashes):
    assert merged(base, preferred, other) == (written(preferred), clashes)
