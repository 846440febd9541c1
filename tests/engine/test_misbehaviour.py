import json

import pytest

from swarmstudio.engine.planner import narration
from swarmstudio.engine.ports import ModelError, Reply, ToolCall
from tests.engine.script import call, play, say, team

SWARM = team({"a": {"tools": ["look"]}, "b": {}, "c": {}}, handoffs="any", tools={"look": {"kind": "fixed"}})


async def test_second_handoff_in_one_reply_is_ignored():
    run = await play(SWARM, [say(to=["ghost", "b", "c"]), say("Done.")])
    assert (run.summary.node_history, run.notices) == (["a", "b"], ["invalid_call", "ignored_handoff"])


async def test_a_handoff_beside_a_delegation_waits_for_the_answer():
    replies = [say("", call("ask_b", task="Go"), to="c"), say("B."), say("Done.")]
    run = await play(team("a b c", "a ? b", "a > c"), replies)
    assert (run.summary.node_history, run.notices) == (["a", "b", "a"], ["ignored_handoff"])


async def test_an_unknown_call_is_answered_with_what_may_be_called():
    run = await play(SWARM, [say("", call("你好 tool")), say("Done.")])
    assert "You may call: look, transfer_to_b, transfer_to_c." in run.shown("a")
    assert run.model.prompts[-1].messages[1].calls[0].name == "tool"


@pytest.mark.parametrize("name", ["transfer_to_English Agent", "functions.Transfer_To_English_Agent"])
async def test_a_name_that_is_nearly_right_is_fixed(name):
    run = await play(team({"a": {}, "English Agent": {}}, handoffs="any"), [say("", call(name)), say("Hi.")])
    assert (run.summary.node_history, run.notices) == (["a", "English Agent"], ["repair"])


@pytest.mark.parametrize("about", ["Checks slogans", "Checks slogans."])
async def test_a_description_does_not_run_into_the_edges_when(about):
    document = team({"a": {}, "b": {"description": about}}, edges=[{"from": "a", "to": "b", "when": "It is written."}])
    [offer] = (await play(document, [say("Hi.")])).model.prompts[0].offers
    assert offer.description.endswith(" Checks slogans. Use it when: It is written.")


async def test_wire_names_are_unique_ascii_and_short():
    names = ["a", "x y", "x_y", "美元", "打招呼", "Émile", "n" * 80, "n" * 81]
    offers = (await play(team({name: {} for name in names}, handoffs="any"), [say("Hi.")])).model.prompts[0].offers
    stand_ins = ["x_y_2", "x_y", "agent_1", "agent_2", "Emile", "n" * 48, "n" * 48 + "_2"]
    assert [offer.name for offer in offers] == [f"transfer_to_{name}" for name in stand_ins]
    assert all(name in offer.description for name, offer in zip(names[1:], offers, strict=True))


@pytest.mark.parametrize("arguments", ["", "null", '"{}"', "  "])
async def test_empty_arguments_are_an_empty_object(arguments):
    run = await play(SWARM, [say("", call("look", arguments)), say("Done.")])
    assert run.world.toolbox.calls == [("look", {})]


@pytest.mark.parametrize(
    "arguments",
    [
        '{"a": ',
        "[1]",
        '{"a": NaN}',
        '{"a": [-1e999]}',
        '{"a": 1' + "0" * 400 + "}",
        '{"a":' * 60 + "1" + "}" * 60,
        "[" * 9000,
    ],
)
async def test_broken_arguments_are_refused_and_never_sent_back(arguments):
    run = await play(SWARM, [say("", call("look", arguments)), say("Done.")])
    assert (run.world.toolbox.calls, run.notices) == ([], ["invalid_call"])
    assert json.loads(run.model.prompts[-1].messages[1].calls[0].arguments) == {}


@pytest.mark.parametrize("about", [{"pattern": r"^\p{L}+$"}, {"type": "text"}, {"minLength": "1"}])
async def test_a_tool_whose_schema_cannot_be_read_is_left_to_check_for_itself(about):
    tools = {"look": {"kind": "fixed", "parameters": {"type": "object", "properties": {"q": about}}}}
    run = await play(team({"a": {"tools": ["look"]}}, tools=tools), [say("", call("look", q="x")), say("Done.")])
    assert run.world.toolbox.calls == [("look", {"q": "x"})]


async def test_a_call_cut_off_before_its_arguments_does_not_run():
    run = await play(SWARM, [say("", call("look", ""), cut_off=True), say("Done.")])
    assert run.world.toolbox.calls == []
    assert "cut off" in run.shown("a")


async def test_call_ids_are_made_unique():
    same = Reply(calls=(ToolCall("x", "look", "{}"), ToolCall("x", "look", "{}"), ToolCall("", "look", "{}")))
    run = await play(SWARM, [same, same, say("Done.")])
    assert len({event.call for event in run.of("tool_finished")}) == 6


async def test_nul_and_lone_surrogates_are_stored_as_replacement_characters():
    run = await play(SWARM, [say("\0\ud800", call("look", '{"\\u0000": "\ud800"}')), say("a\0\udfffb")], "t\0\ud800")
    assert run.summary.output == "a\ufffd\ufffdb"
    assert not any("\\u0000" in line for line in run.lines)


async def test_an_empty_reply_is_asked_for_once_more():
    assert (await play(SWARM, [say(" "), say("Here.")])).summary.output == "Here."
    run = await play(SWARM, [say(""), say("", cut_off=True)])
    assert run.result == ("failed", "model_error", "a")
    assert "max_tokens" in run.summary.message


async def test_a_narrated_handoff_is_reminded_once():
    narrated = say("I will hand this to b.")
    assert (await play(SWARM, [narrated, say(to="b"), say("Done.")])).summary.node_history == ["a", "b"]
    run = await play(SWARM, [narrated, narrated])
    assert (run.result, run.notices) == (("completed", "answered", "a"), ["narrated_handoff", "narrated_again"])


async def test_a_call_that_brings_nothing_new_is_pointed_out_beside_its_result():
    again = say("", call("look"))
    run = await play(SWARM, [again, again, say("Done.")])
    assert (run.result, run.notices) == (("completed", "answered", "a"), ["repeated_call"])
    assert len(run.world.toolbox.calls) == 2
    last = run.model.prompts[-1].messages[-1]
    assert (last.name, "the same call with the same result" in last.text) == ("look", True)


async def test_a_call_with_other_arguments_is_no_repeat():
    run = await play(SWARM, [say("", call("look", at="a")), say("", call("look", at="b")), say("Done.")])
    assert run.notices == []


@pytest.mark.parametrize(("prompt", "may_stop"), [("Pick a speaker.", False), ("Say STOP when it is settled.", True)])
async def test_a_router_is_reminded_of_the_stop_phrase_only_if_it_may_say_it(prompt, may_stop):
    document = team({"a": {"must_hand_off": True, "prompt": prompt}, "b": {}}, "a > b", stop_phrase="STOP")
    run = await play(document, [say("All is settled."), say(to="b"), say("Done.")])
    assert ("STOP" in run.of("notice")[0].reminder) == may_stop


async def test_a_router_that_answers_is_told_to_hand_off():
    run = await play(team({"a": {"must_hand_off": True}, "b": {}}, "a > b"), [say("Hi."), say(to="b"), say("Done.")])
    assert (run.summary.node_history, run.notices) == (["a", "b"], ["must_hand_off"])


@pytest.mark.parametrize(
    ("reply", "teammate"),
    [
        ("I will hand this to flight.", "flight"),
        ("Let me transfer you to our flight specialist. One moment!", "flight"),
        ("Three floors.\n\n**Handing off to Level Architect** for the layout.", "level_architect"),
        ("I'll now pass this over to `level_architect`.", "level_architect"),
        ("I'm going to ask the flight agent.", "flight"),
        ("I'll ask level_architect to draw it.", "level_architect"),
        ("Te paso con Spanish Agent.", "Spanish Agent"),
        ("我把问题转给打招呼。", "打招呼"),
        ("As level_architect said, three floors are enough.", None),
        ("Your flight leaves at 08:00.", None),
        ("I'll send the flight details by email.", None),
        ("I'll send you a flight confirmation.", None),
        ("If you like, I will transfer you to flight.", None),
        ("Shall I pass this to flight?", None),
        ("I will not hand this to flight.", None),
        ("Connecting flights to Oslo leave daily.", None),
    ],
)
def test_narration_is_told_from_a_mention(reply, teammate):
    assert narration.announced(reply, ["flight", "level_architect", "Spanish Agent", "打招呼"]) == teammate


async def test_each_retry_is_an_event_and_they_count_as_one_call():
    run = await play(SWARM, [ModelError("429", "retry", retry_after=0), ModelError("No tools.", "adapt"), say("Done.")])
    assert [event.kind for event in run.of("model_failed")] == ["retry", "adapt"]
    assert run.summary.usage["model_calls"] == 1


async def test_retries_give_up_with_the_providers_words():
    run = await play(SWARM, lambda prompt: ModelError("HTTP 503: overloaded", "retry", retry_after=0))
    assert run.result == ("failed", "model_error", "a")
    assert run.summary.message == "a could not use test/model after 8 tries: HTTP 503: overloaded"


async def test_a_call_repeated_after_the_reminder_costs_the_next_call_its_tools():
    again = say("", call("look"))
    run = await play(SWARM, [again, again, again, say("Done.")])
    assert (run.result, run.notices) == (("completed", "answered", "a"), ["repeated_call", "tools_withheld"])
    last = run.model.prompts[-1]
    assert {offer.kind for offer in last.offers} == {"handoff"}
    (message,) = last.messages
    assert "Called look({}), which returned:" in message.text
    assert message.text.endswith("give your answer now. This is the request:\n\nThe task.")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a b a b a", ["repeated_call", "tools_withheld"]),
        ("a b a c a", []),
    ],
)
async def test_calls_that_take_turns_are_repeats_unless_a_new_one_comes_between(names, expected):
    run = await play(SWARM, [*(say("", call("look", at=name)) for name in names.split()), say("Done.")])
    assert run.notices == expected


async def test_a_refused_call_counts_as_a_repeat_too():
    run = await play(SWARM, [*[say("", call("nothing"))] * 3, say("Done.")])
    assert [kind for kind in run.notices if kind != "invalid_call"] == ["repeated_call", "tools_withheld"]


async def test_a_router_that_answered_is_not_shown_its_answer():
    document = team({"router": {"must_hand_off": True}, "a": {}}, "router > a")
    run = await play(document, [say("Hello!"), say(to="a"), say("Done.")])
    assert "Hello!" not in run.shown("router")
    assert "Hand off to a teammate now." in run.shown("router")
    assert run.model.prompts[1].missed_call


@pytest.mark.parametrize(
    ("said", "output", "is_last"), [("", "conversation", True), ("Half.", "conversation", False), ("", "last", False)]
)
async def test_a_message_that_was_only_passed_along_is_the_last_thing_read(said, output, is_last):
    run = await play(team("a b", "a > b", output=output), [say(said, to="b", message="Yours."), say("Done.")])
    assert "a handed off to b: Yours." in run.shown("b")
    assert (run.model.prompts[-1].messages[-1].text == "The task.") == is_last


async def test_json_that_was_cut_off_is_asked_for_shorter():
    document = team({"a": {"output_schema": {"type": "object"}}})
    run = await play(document, [say('{"a": "lo', cut_off=True), say("{}")])
    assert "shorter" in run.model.prompts[-1].messages[-1].text
    assert "max_tokens" in run.of("notice")[0].message


async def test_a_section_is_written_before_the_work_moves_on():
    document = team("a b c", "a - b", handoffs="any", output="document")
    run = await play(document, [say(to="c"), say("Mine."), say("Fix it.", to="a"), say(to="c"), say("Last.")])
    assert (run.result, run.notices) == (("completed", "answered", "a b a c"), ["early_handoff"])
    assert not run.model.prompts[1].offers
    assert "## a\n\nMine." in run.summary.output


@pytest.mark.parametrize(("edges", "output"), [([], "document"), (["a - b"], "last")])
async def test_a_handoff_needs_no_text_without_a_flow_edge_or_a_document(edges, output):
    run = await play(team("a b c", *edges, handoffs="any", output=output), [say(to="c"), say("Last.")])
    assert (run.summary.node_history, run.notices) == (["a", "c"], [])
