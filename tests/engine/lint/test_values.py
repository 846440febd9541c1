import pytest

from swarmstudio.engine import lint, teamfile

FLOW = "edges: [{from: a, to: b, kind: flow%s}]"
GUARD = "input_guards: [{node: %s, pass_if: {%s}}]"
GIVEN = "nodes: {a: {tools: [t]}}\ninputs: {customer: Who}\ntools: {t: {kind: fixed, reply: '{id}', given: {id: '%s'}}}"


def document(text):
    return teamfile.load(f"name: T\n{text}")


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        ("warning unknown_placeholder nodes.a.prompt", "nodes: {a: {prompt: '{state.bookng}'}}\nstate: {booking: 1}"),
        ("warning unknown_placeholder nodes.a.prompt", "nodes: {a: {prompt: '{run.date}'}}"),
        ("warning unknown_placeholder nodes.a.task", "nodes: {a: {task: '{item}'}}"),
        ("warning unknown_placeholder nodes.b.prompt", "nodes: {a: , b: {prompt: '{last}'}}\n" + FLOW % ""),
        ("warning never_filled nodes.a.prompt", "nodes: {a: {prompt: '{node.b}'}, b: }\n" + FLOW % ""),
        (
            "warning never_filled edges[0].each",
            "nodes: {a: {output_schema: {properties: {list: {}}}}, b: }\n" + FLOW % ", each: '{node.a.lst}'",
        ),
        ("error unknown_placeholder edges[0].each", "nodes: {a: , b: }\n" + FLOW % ", each: '{things}'"),
        ("error unknown_placeholder tools.t.given.id", GIVEN % "{input.customer}-{input.custmer}"),
        ("error missing_tool edges[0].run", "nodes: {a: , b: }\nedges: [{from: a, to: b, when: x, run: t}]"),
        ("error run_needs_handoff edges[0].run", "nodes: {a: , b: }\n" + FLOW % ", run: run_python"),
        ("error each_needs_flow edges[0].each", "nodes: {a: , b: }\nedges: [{from: a, to: b, when: x, each: [1]}]"),
        ("error if_needs_flow edges[0].if", "nodes: {a: , b: }\nedges: [{from: a, to: b, when: x, if: failed}]"),
        ("warning unused_key edges[0].at_once", "nodes: {a: , b: }\n" + FLOW % ", at_once: 2"),
        ("error unknown_node input_guards[0].node", "nodes: {a: }\n" + GUARD % ("g", "equals: ok")),
        ("error bad_guard input_guards[0].node", "nodes: {a: , g: {kind: human}}\n" + GUARD % ("g", "equals: ok")),
        ("warning never_holds input_guards[0].pass_if", "nodes: {a: , g: }\n" + GUARD % ("g", "field: ok, equals: 1")),
        ("warning never_holds input_guards[0].pass_if", "nodes: {a: , g: }\n" + GUARD % ("g", "above: 2, below: 1")),
        (
            "error blank_condition input_guards[0].pass_if.value",
            "nodes: {a: , g: }\n" + GUARD % ("g", "value: x, above: 1"),
        ),
        ("error invalid input_guards[0].pass_if", "nodes: {a: , g: }\n" + GUARD % ("g", "equals: 1, above: 1")),
        ("error invalid inputs.plan.defualt", "nodes: {a: }\ninputs: {plan: {defualt: x}}"),
        ("error invalid edges[0].each", "nodes: {a: , b: }\n" + FLOW % ", each: {last.items}"),
    ],
)
def test_a_problem_with_a_value_is_found_at_its_place(expected, text):
    (problem,) = lint.check(document(text))
    assert f"{problem.severity} {problem.code} {teamfile.spell_place(problem.place)}" == expected
    if problem.fix:
        assert problem not in lint.check(problem.fix.apply(document(text)))


@pytest.mark.parametrize(
    "text",
    [
        GIVEN % "{input.customer}",
        "nodes: {a: {prompt: '{node.b}'}, b: {description: B.}}\nedges: [{from: a, to: b, kind: delegate}]",
        "nodes: {a: , b: {kind: team, inputs: {x: X}, nodes: {c: {prompt: '{item} {node.a} {x} {last}'}}}}\n"
        + FLOW % ", each: '{last}'",
        "nodes: {g: {prompt: '{last} {node.a}'}, a: }\noutput_guards: [{node: g, pass_if: {equals: ok}}]",
        "nodes: {a: , b: {prompt: 'Say {\"a\": 1} and {last}'}}\n" + FLOW % ", if: failed",
    ],
)
def test_values_that_can_be_filled_raise_nothing(text):
    assert lint.check(document(text)) == []


def test_the_picker_offers_what_can_be_filled_at_a_place():
    nodes = "nodes: {a: {output_schema: {properties: {list: {}}}}, b: {save_as: found}}\ninputs: {who: Who}\n"
    draft = document(nodes + FLOW % ", each: '{last.list}'")

    def names(*place):
        return {found.name for found in lint.placeholders_at(draft, place) if not found.name.startswith("run.")}

    everywhere = {"input.who", "state.found"}
    assert names("nodes", "a", "prompt") == everywhere
    assert names("edges", 0, "each") == everywhere | {"last", "node.a", "node.a.list"}
    assert names("nodes", "b", "task") == everywhere | {"item", "last", "node.a", "node.a.list"}
    assert names("nodes", "b", "model") == names("edges", 7, "when") == set()
