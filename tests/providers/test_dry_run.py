import jsonschema
import pytest

from designer import gallery
from swarmstudio.providers.dry_run.model import DryRun
from swarmstudio.providers.dry_run.samples import sample
from tests.designer.gallery.dry import dry_run
from tests.engine.script import FixedToolbox, Function, Played, team


class AnyTools(FixedToolbox):
    async def functions(self, name, tool):
        return await super().functions(name, tool) if tool else [Function(name, "", {"type": "object"})]

    async def call(self, name, tool, function, arguments):
        return "A result."


async def dry(document, **keys):
    run = Played(document, None, toolbox=AnyTools(), **keys)
    run.model = DryRun(run.graph, seconds_per_word=0)
    await run.drive()
    while run.summary.pending:
        await run.answer(text=(run.summary.pending[0].get("choices") or ["Yes."])[0], approve=True)
    return run


def flow(source, to, condition=None):
    return {"from": source, "to": to, "kind": "flow", "if": condition}


@pytest.mark.parametrize("template", gallery.templates(), ids=lambda template: template.slug)
async def test_every_template_shows_all_its_agents_and_completes(template):
    run = await dry_run(template.document)

    agents = {path for path, node in run.graph.nodes.items() if node.kind == "agent"}
    assert (run.summary.status, run.notices) == ("completed", [])
    assert agents <= {*run.summary.node_history, *(turn.node for turn in run.state.guard_turns)}
    assert {event.mode for event in run.of("model_called")} == {"dry-run"}
    assert {event.cost for event in run.of("model_replied")} == {0}


ROUTER = {"boss": {"must_hand_off": True}, "a": {}, "b": {}, "c": {}}
CHAT = [edge for name in "abc" for edge in (f"boss > {name}", f"{name} - boss")]
VERDICT = {"type": "object", "properties": {"review": {"type": "object", "properties": {"ok": {"type": "boolean"}}}}}
WALKS = {
    "back through a hub": (team("hub a b", "hub > a", "hub > b", "a > hub", "b > hub"), "hub a hub b"),
    "within max_handoffs": (team("a b c d", handoffs="any", limits={"max_handoffs": 2}), "a b c"),
    "within max_iterations": (team("a b c d", handoffs="any", limits={"max_iterations": 2}), "a b"),
    "delegates side by side": (team("boss a b", "boss ? a", "boss ? b"), "boss a b boss"),
    "a group chat": (team(ROUTER, *CHAT, stop_phrase="FIN"), "boss a boss b boss c"),
    "a short group chat": (team(ROUTER, *CHAT, stop_phrase="FIN", limits={"max_handoffs": 2}), "boss a boss b"),
    "a loop, once round": (
        team(
            "write judge",
            "write - judge",
            flow("judge", "END", {"contains": "good"}),
            flow("judge", "write", "otherwise"),
        ),
        "write judge write judge",
    ),
    "a loop on a word of its own": (
        team(
            "write judge",
            "write - judge",
            flow("judge", "write", {"contains": "run"}),
            flow("judge", "END", "otherwise"),
        ),
        "write judge write judge",
    ),
    "an exact reply": (team("a b", flow("a", "b", {"equals": "billing"})), "a b"),
    "a nested field": (
        team(
            {"a": {"output_schema": VERDICT | {"additionalProperties": False}}, "b": {}},
            flow("a", "b", {"field": "review.ok", "equals": False}),
        ),
        "a b",
    ),
}


@pytest.mark.parametrize(("document", "path"), WALKS.values(), ids=WALKS)
async def test_the_walk(document, path):
    run = await dry(document)

    assert (run.summary.status, run.result[2]) == ("completed", path)


async def test_it_says_what_it_is_and_leaves_people_and_memory_alone():
    run = await dry(team({"a": {"tools": ["ask_user", "remember", "note"]}}, tools={"note": {"kind": "fixed"}}))

    assert "dry run" in run.summary.output
    assert [event.tool for event in run.of("tool_finished")] == ["note"]


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "minimum": 3, "multipleOf": 5},
        {"type": "integer", "exclusiveMaximum": 0},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "string", "minLength": 40},
        {"type": "string", "maxLength": 2},
        {"type": "string", "format": "date"},
        {"type": ["array", "null"], "minItems": 3, "uniqueItems": True},
        {"required": ["x"], "properties": {"y": {"enum": [7]}}},
        {"allOf": [{"properties": {"x": {"const": 1}}, "required": ["x"]}, {"properties": {"y": {"type": "null"}}}]},
        {
            "$ref": "#/$defs/tree",
            "$defs": {"tree": {"properties": {"more": {"type": "array", "items": {"$ref": "#"}}}}},
        },
    ],
)
def test_a_sample_fits_its_schema(schema):
    jsonschema.validate(sample(schema), schema, format_checker=jsonschema.FormatChecker())


@pytest.mark.parametrize(
    "condition",
    [{"field": "score", "above": 7}, {"value": "{last.kind}", "one_of": ["a", "b"]}, {"value": "{node.a}", "below": 0}],
)
async def test_a_dry_run_passes_guards_meets_any_condition_and_makes_up_a_list(condition):
    edges = [
        {"from": "a", "to": "b", "kind": "flow", "if": condition},
        {"from": "b", "to": "c", "kind": "flow", "each": "{last.plan.steps}"},
        {"from": "b", "to": "sorry", "kind": "flow", "if": "failed"},
    ]
    guards = [{"node": "check", "pass_if": {"field": "risk", "below": 3}}]
    nodes = {name: {} for name in ("a", "b", "c", "sorry", "check")}
    run = await dry({"name": "T", "nodes": nodes, "edges": edges, "input_guards": guards, "output_guards": guards})
    assert run.result == ("completed", "answered", "a b c c")
