"""Every way of acting, and every slip of a model, for both providers in all three modes."""

import asyncio
import json
from dataclasses import replace

import jsonschema
import pytest

from swarmstudio.providers import build
from tests.engine.script import Played, team
from tests.providers.conftest import DESK, LOOKUP, failures, ran, streamed
from tests.support.model_server import Call, Gate, Say, call, delegate, handoff

OSLO = call("lookup", city="Oslo")
SLIPS = {
    "a handoff": ([Say("Over.", handoff("flight")), "Done."], "desk flight", [], 0),
    "a tool, then an answer": ([Say(OSLO), "Done."], "desk", [], 1),
    "two tools at once": ([Say(OSLO, call("lookup", city="Rome")), "Done."], "desk", [], 2),
    "a tool beside a handoff": ([Say(handoff("hotel"), OSLO), "Done."], "desk hotel", [], 1),
    "two handoffs": ([Say(handoff("hotel"), handoff("flight")), "Done."], "desk hotel", ["ignored_handoff"], 0),
    "a handoff to itself": ([Say(handoff("desk")), "Done."], "desk", ["invalid_call"], 0),
    "a handoff to nobody": ([Say(handoff("spa")), Say(handoff("hotel")), "Done."], "desk hotel", ["invalid_call"], 0),
    "a narrated handoff": (
        ["I will hand this to flight.", Say(handoff("flight")), "Done."],
        "desk flight",
        ["narrated_handoff"],
        0,
    ),
    "a mere mention": (["Our flight desk opens at nine. Done."], "desk", [], 0),
    "empty arguments": ([Say(Call("lookup", "")), "Done."], "desk", [], 1),
    "broken arguments": ([Say(Call("lookup", '{"city": Oslo}')), "Done."], "desk", ["invalid_call"], 0),
    "arguments of the wrong type": ([Say(call("lookup", days="many")), "Done."], "desk", ["invalid_call"], 0),
    "cut off in a call": ([Say(Call("lookup", '{"city": "Os'), finish="length"), "Done."], "desk", ["invalid_call"], 0),
    "cut off, but said to be whole": ([Say(Call("lookup", '{"city": "Os')), "Done."], "desk", ["invalid_call"], 0),
    "an empty reply": (["", "Done."], "desk", ["empty_reply"], 0),
    "only thinking": ([Say(reasoning="Hm."), "Done."], "desk", ["empty_reply"], 0),
}


@pytest.mark.parametrize(("steps", "path", "notices", "tool_runs"), SLIPS.values(), ids=SLIPS)
async def test_the_run_holds(talk, mode, steps, path, notices, tool_runs):
    run = await talk(*steps)

    assert run.result == ("completed", "answered", path)
    assert run.summary.output.endswith("Done.")
    assert (run.notices, len(ran(run))) == (notices, tool_runs)
    assert run.of("model_called")[-1].mode == ("schema" if mode == "tools" and "empty_reply" in notices else mode)


async def test_the_mode_comes_from_metadata_or_one_refusal(talk, mode, model_server):
    first, second = await talk("Done."), await talk("Done.")

    assert failures(first) == (["adapt"] if mode == "prompt" else [])
    assert failures(second) == []
    assert model_server.requests[-1].mode == mode
    assert len(model_server.lookups) == len({seen.path for seen in model_server.lookups})


async def test_an_agent_and_the_next_both_see_what_a_tool_returned(talk, mode, model_server):
    await talk(Say(OSLO), Say(handoff("hotel", "Find a room.")), "Done.")

    own, teammates = model_server.requests[-2:]
    assert "Sunny in Oslo." in own.text
    assert "Sunny in Oslo." in teammates.text
    assert "desk handed off to hotel: Find a room." in teammates.text


async def test_delegates_are_asked_side_by_side(talk, mode, model_server):
    document = team("boss a b", "boss ? a", "boss ? b")

    run = await talk(Say(delegate("a"), delegate("b")), "Part.", "Part.", "Done.", document=document)

    assert run.result == ("completed", "answered", "boss a b boss")
    assert model_server.requests[-1].text.count("Part.") == 2


async def test_text_streams_with_none_of_the_json_or_tags_around_it(talk, mode):
    run = await talk(Say('He said "hi" <b>\nand left.', handoff("flight")), "Done.")

    assert "".join(streamed(run)).replace("\nDone", "Done") == 'He said "hi" <b>\nand left.Done.'
    assert len(streamed(run)) > 4


async def test_the_first_words_arrive_while_the_server_is_still_writing(model_server, provider, mode):
    gate, arrived = Gate(), asyncio.Event()
    model_server.script(Say("One two three", pause=gate))
    run = Played(DESK, None, model=build(model_server.setup(provider)))
    run.world = replace(run.world, stream=lambda *piece: arrived.set())
    running = asyncio.create_task(run.drive())

    await arrived.wait()
    assert not run.of("model_replied")

    gate.release()
    assert (await running).summary.output == "One two three"


async def test_a_silent_call_can_be_cancelled(talk, mode):
    gate = Gate()
    running = asyncio.create_task(talk(Say("Never.", gate=gate)))
    await asyncio.to_thread(gate.wait_for_caller)

    running.cancel()

    with pytest.raises(asyncio.CancelledError):
        await running


@pytest.mark.parametrize("text", ["a\0b", "a\ud83db"])
async def test_what_no_database_takes_is_replaced(talk, mode, text):
    run = await talk(Say(text, call("lookup", city=text)), text)

    assert run.summary.output == "a\ufffdb"
    assert run.of("model_replied")[0].text == "a\ufffdb"


async def test_a_reply_cut_off_by_the_token_limit_is_kept_and_marked(talk, mode):
    run = await talk(Say("Once upon a", finish="length"))

    assert run.summary.output == "Once upon a"
    assert run.of("model_replied")[0].cut_off


async def test_what_it_saw_is_what_the_server_got(talk, mode, model_server):
    run = await talk(Say(OSLO), Say(handoff("hotel")), "Done.")

    stored = [run.state.archive.unpack(event.request) for event in run.of("model_called")]
    assert stored == [seen.body for seen in model_server.requests]
    assert {next(iter(message)) for body in stored for message in body["messages"]} == {"role"}


async def test_tokens_are_counted_or_null(talk, mode):
    counted, uncounted = await talk(Say("Done.", usage=(12, 3))), await talk(Say("Done.", usage=None))

    assert (counted.summary.usage["input_tokens"], counted.summary.usage["output_tokens"]) == (12, 3)
    assert (uncounted.summary.usage["input_tokens"], uncounted.summary.usage["output_tokens"]) == (None, None)


async def test_an_output_schema_is_given_to_the_server_where_it_takes_one(talk, mode, model_server):
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}

    run = await talk('{"ok": true}', document=team({"judge": {"output_schema": schema}}))

    assert json.loads(run.summary.output) == {"ok": True}
    assert model_server.requests[-1].schema == (None if mode == "prompt" else schema)


async def test_a_router_is_given_no_way_to_answer(talk, model_server):
    model_server.tools = False

    await talk(Say(handoff("a")), "Done.", document=team({"router": {"must_hand_off": True}, "a": {}}, "router > a"))

    validator = jsonschema.Draft202012Validator(model_server.requests[0].schema)
    assert validator.is_valid({"action": "transfer_to_a", "arguments": {"message": "Go."}})
    assert not validator.is_valid({"action": "answer", "text": "No."})


async def test_a_router_that_answered_is_held_to_a_schema_for_its_next_call_only(talk):
    document = team({"router": {"must_hand_off": True}, "a": {}, "b": {}}, "router > a", "a > b")

    run = await talk("Hello!", Say(handoff("a")), "Done.", document=document)

    assert run.result == ("completed", "answered", "router a")
    assert [called.mode for called in run.of("model_called")] == ["tools", "schema", "tools"]


async def test_nested_parameters_and_their_references_reach_the_server(talk, mode, model_server):
    place = {"type": "object", "properties": {"zip": {"type": "integer"}}, "required": ["zip"]}
    parameters = {"type": "object", "properties": {"at": {"$ref": "#/$defs/place"}}, "$defs": {"place": place}}

    await talk("Done.", document=DESK | {"tools": {"lookup": LOOKUP | {"parameters": parameters}}})

    seen = model_server.requests[-1]
    if mode == "schema":
        validator = jsonschema.Draft202012Validator(seen.schema)
        assert validator.is_valid({"action": "lookup", "arguments": {"at": {"zip": 1}}})
        assert not validator.is_valid({"action": "lookup", "arguments": {"at": {"zip": "one"}}})
    elif mode == "tools":
        inlined = {"type": "object", "properties": {"at": place}}
        assert seen.body["tools"][0]["function"]["parameters"] == (inlined if seen.ollama else parameters)
    else:
        assert json.dumps(place) in seen.system


async def test_a_tool_may_be_called_answer(talk, mode):
    document = team({"desk": {"tools": ["answer"]}}, tools={"answer": LOOKUP}, limits={"max_model_calls": 1})

    run = await talk(Say(call("answer", city="Oslo")), document=document)

    assert ran(run) == [("answer", {"city": "Oslo"})]
