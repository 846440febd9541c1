"""A reply that plainly means the right thing is taken, with an event. One that could mean two things is not."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmstudio.engine.replies import conversion, loose_json, words
from tests.engine.script import call, play, say, team

INTEGER, TEXT = {"type": "integer"}, {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
POINT = {"type": "object", "properties": {"x": INTEGER}}
REFUSED = object()


def taking(**properties):
    return {"type": "object", "properties": properties, "$defs": {"point": POINT, "loop": {"$ref": "#/$defs/loop"}}}


@pytest.mark.parametrize(
    ("schema", "sent", "received"),
    [
        (INTEGER, "4", 4),
        (INTEGER, " +4.0 ", 4),
        (INTEGER, "12345678901234567891", 12345678901234567891),
        (INTEGER, ["4"], 4),
        (INTEGER, {"type": "integer", "value": 4}, 4),
        ({"type": "number"}, "-2.5e-1", -0.25),
        ({"type": "boolean"}, "False", False),
        ({"type": "boolean"}, 1, True),
        (TEXT, 90210, "90210"),
        ({"enum": ["in_stock", "sold"]}, "In stock", "in_stock"),
        ({"type": "integer", "enum": [1, 2]}, "2", 2),
        (TEXTS, "red", ["red"]),
        (TEXTS, "['red', 7]", ["red", "7"]),
        ({"$ref": "#/$defs/point"}, '{"X": "1"}', {"x": 1}),
        ({"anyOf": [{"type": "array", "items": POINT}, {"type": "null"}]}, [{"x": "1"}], [{"x": 1}]),
        ({"type": ["integer", "null"]}, "4", 4),
        ({"allOf": [INTEGER, {"minimum": 1}]}, "4", 4),
        (INTEGER, "4.5", REFUSED),
        (INTEGER, "1,000", REFUSED),
        (INTEGER, "(4)", REFUSED),
        (INTEGER, "4 or 5", REFUSED),
        (INTEGER, True, REFUSED),
        (INTEGER, [4, 5], REFUSED),
        ({"type": "integer", "maximum": 3}, "4", REFUSED),
        ({"type": "number"}, "1e999", REFUSED),
        ({"type": "boolean"}, 2, REFUSED),
        (TEXT, 1.1, REFUSED),
        (TEXTS, "red, blue", REFUSED),
        ({"enum": ["mb", "MB"]}, "Mb", REFUSED),
        ({"type": ["integer", "boolean"]}, "1", REFUSED),
        ({"$ref": "#/$defs/loop"}, "1", REFUSED),
    ],
)
async def test_an_argument_is_converted_only_if_it_plainly_means_what_the_schema_asks(schema, sent, received):
    tools = {"use": {"kind": "fixed", "parameters": taking(it=schema)}}
    run = await play(team({"a": {"tools": ["use"]}}, tools=tools), [say("", call("use", it=sent)), say("Done.")])
    if received is REFUSED:
        assert (run.world.toolbox.calls, run.notices) == ([], ["invalid_call"])
    else:
        assert json.dumps(run.world.toolbox.calls) == json.dumps([("use", {"it": received})])
        assert run.notices == ["repair"]


@pytest.mark.parametrize(
    ("sent", "received"),
    [
        ('{"userId": 4}', {"user_id": 4}),
        ('{"user_id": 4, "note": null}', {"user_id": 4}),
        ('{"user_id": "", "note": ""}', {"note": ""}),
        ('{"arguments": {"user_id": 4}}', {"user_id": 4}),
        ("{user_id: 4,}", {"user_id": 4}),
        ('{"user_id": 4}{"user_id": 4}', {"user_id": 4}),
        ('{"user_id": 4}{"user_id": 5}', None),
        ('{"user_id": 4', None),
    ],
)
async def test_slips_in_the_arguments_as_a_whole(sent, received):
    tools = {"use": {"kind": "fixed", "parameters": taking(user_id=INTEGER, note=TEXT)}}
    run = await play(team({"a": {"tools": ["use"]}}, tools=tools), [say("", call("use", sent)), say("Done.")])
    expected = ([], ["invalid_call"]) if received is None else ([("use", received)], ["repair"])
    assert (run.world.toolbox.calls, run.notices) == expected


def test_a_value_that_meets_the_schema_is_left_alone():
    schema = taking(code={"type": ["string", "integer"]}, note={"type": ["string", "null"]}, Name=TEXT, name=TEXT)
    value = {"code": "007", "note": None, "NAME": "x"}
    assert conversion.convert(schema, value) == conversion.Converted(value)


async def rate(*replies, schema=None):
    schema = schema or taking(stars=INTEGER) | {"required": ["stars"]}
    return await play(team({"a": {"output_schema": schema}}), [say(reply) for reply in replies])


@pytest.mark.parametrize(
    "reply",
    [
        'I would give it {"stars": 4}',
        '{"stars": 4}\nI hope that helps :-[',
        '{"stars": 4}\n```',
        '{"stars": 4}}',
        'As [1] and [2, p. 4] say, and {this} too: {"stars": 4}. Again: {"stars":4}',
        'The form is {stars: N}.\n```json\n{"stars": 4}\n```',
        "{'stars': 4, /* of five */ }",
        "{“Stars”: “4”} // final",
    ],
)
async def test_json_that_a_person_would_read_is_the_output_in_one_call(reply):
    run = await rate(reply)
    assert (json.loads(run.summary.output), run.notices) == ({"stars": 4}, ["repair"])


@pytest.mark.parametrize(
    "reply",
    [
        'Either {"stars": 4} or {"stars": 2}',
        '{"stars": 4}, or rather {"stars": "none"}',
        '{"stars": 4} No, wait: {"stars": ',
        'For example {"stars": 4}. Mine is {"sta',
        '{"draft": oops, "old": {"stars": 4}}',
        '[{"stars": 4}, {"stars": 2}',
        "Four stars.",
    ],
)
async def test_a_reply_that_could_mean_two_things_is_asked_for_again(reply):
    run = await rate(reply, '{"stars": 3}')
    assert (run.summary.output, run.notices) == ('{"stars": 3}', ["output_schema"])


async def test_escaped_text_in_a_json_reply_is_passed_on_readable():
    assert (await rate(json.dumps(["好"]), schema=TEXTS)).summary.output == '["好"]'


async def test_a_bare_word_may_be_a_choice_but_is_never_free_text_or_a_list():
    assert (await rate("**Good**", schema={"enum": ["good", "bad"]})).summary.output == '"good"'
    assert (await rate("I cannot", '"Hi"', schema=TEXT)).summary.output == '"Hi"'
    assert (await rate("I cannot", '["Hi"]', schema=TEXTS)).summary.output == '["Hi"]'


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.text(st.characters(codec="utf-8", min_codepoint=1)),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab`{ ", max_size=3), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(JSON)
def test_any_value_comes_back_whole_from_among_words(value):
    assert loose_json.read(f"Here it's: {json.dumps({'it': value})} That's all.").value == {"it": value}


def test_a_code_fence_inside_a_string_is_not_the_value():
    assert loose_json.read('So: {"how": "```[1]```"}').value == {"how": "```[1]```"}


@pytest.mark.parametrize("piece", ["{", "[“", "[/*", '["\\', "[a", "``` ", "*", " ", "1", "answer:", "\u0301\u0316"])
def test_a_long_run_of_anything_is_read_to_its_end(piece):
    """Reading in quadratic time would outlast the test's time limit."""
    text = piece * 100_000 + "x"
    with pytest.raises(ValueError):
        loose_json.read(text)
    assert not words.means(text, "yes")
    assert not words.means(text, 4)


async def gate(reply, **conditions):
    edges = [{"from": "gate", "to": name, "kind": "flow", "if": test} for name, test in conditions.items()]
    other = {"from": "gate", "to": "other", "kind": "flow", "if": "otherwise"}
    run = await play(team(f"gate other {' '.join(conditions)}", *edges, other), [say(reply), say("Done.")])
    return " ".join(run.summary.node_history[1:]), run.notices


@pytest.mark.parametrize(
    ("condition", "reply"),
    [
        *(({"equals": "yes"}, reply) for reply in ("Yes.", "**Yes**", '"YES!"', "## _Yes_.", "**Answer:** yes")),
        ({"equals": "yes"}, "```text\nyes\n```"),
        ({"equals": "是"}, "「是」。"),
        ({"equals": True}, "Yes."),
        ({"equals": 4}, "**4.0**"),
        ({"equals": "needs_work"}, "Needs work."),
        ({"field": "ok", "equals": True}, 'As I see it: {"ok": true}. See [1].'),
        ({"field": "a.is_ok", "equals": True}, "{'a': {'isOk': 'Yes'}}"),
    ],
)
async def test_a_condition_holds_for_what_the_reply_plainly_says(condition, reply):
    assert await gate(reply, held=condition) == ("held", ["repair"])


@pytest.mark.parametrize(
    ("wanted", "reply"),
    [
        *(("yes", reply) for reply in ("Yes?", "~~Yes~~", "Yes, but not yet.", "Not yes", "Blocked: yes", "❌ Yes")),
        ("C", "C#"),
        ("A", "A*"),
        (5, ".5"),
        (5, "- 5"),
        ("!", "."),
    ],
)
async def test_a_condition_does_not_hold_for_something_else(wanted, reply):
    assert await gate(reply, held={"equals": wanted}) == ("other", [])


async def test_an_exact_match_wins_and_two_near_ones_cancel():
    assert await gate("Stop!", calm={"equals": "stop"}, loud={"equals": "stop!"}) == ("loud", [])
    assert await gate("Stop.", calm={"equals": "stop"}, loud={"equals": "stop!"}) == ("other", [])


async def test_a_field_with_two_values_holds_no_condition_and_the_run_says_so():
    reply = '{"ok": true} or {"ok": false}'
    assert await gate(reply, held={"field": "ok", "equals": True}) == ("other", ["repair"])
