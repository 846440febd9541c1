"""Anthropic's own API."""

import pytest

from swarmstudio.providers import Endpoint, TokenPrice
from swarmstudio.providers.formats.anthropic.server import AnthropicServer
from swarmstudio.providers.registry import server_at
from tests.engine.script import team
from tests.providers.conftest import failures, only
from tests.support.model_blocks import block, signature
from tests.support.model_server import Fail, Raw, Say, call, handoff

pytestmark = only("anthropic")
OSLO = call("lookup", city="Oslo")
NO = {"supported": False}


def ended(reason="end_turn", **usage):
    return {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}


def thinking(text):
    return {"type": "thinking", "thinking": text, "signature": signature(text)}


async def test_its_models_are_listed_with_a_valid_key(model_server, provider):
    model_server.key = "sk-ant-0123456789"

    assert await server_at(model_server.setup(provider).endpoint).models() == ["test-model"]


def test_anthropic_added_as_another_server_is_spoken_to_in_its_own_format(provider):
    assert isinstance(server_at(Endpoint("claude", "openai", "https://api.anthropic.com/v1")), AnthropicServer)


async def test_blocks_go_back_signed_and_in_their_order(talk, model_server):
    blocks = [
        thinking("First."),
        {"type": "text", "text": "Looking. "},
        {"type": "redacted_thinking", "data": "xyz"},
        {"type": "tool_use", "id": "a", "name": "lookup", "input": {"city": "Oslo"}},
        thinking("Second."),
        {"type": "text", "text": "And Rome."},
        {"type": "tool_use", "id": "b", "name": "lookup", "input": {"city": "Rome"}},
    ]

    await talk(Raw(*(event for pair in enumerate(blocks) for event in block(*pair)), ended("tool_use")), "Done.")

    _, said, results = model_server.requests[1].body["messages"]
    assert said["content"] == blocks
    assert [result["tool_use_id"] for result in results["content"]] == ["a", "b"]


async def test_refused_signatures_are_left_out_and_later_ones_still_go_back(talk, model_server):
    refusal = Fail(400, "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to another.")

    run = await talk(Say(OSLO, reasoning="Old."), refusal, Say(OSLO, reasoning="New."), "Done.")

    blocks = [each for message in model_server.requests[-1].body["messages"] for each in message["content"]]
    assert [each["thinking"] for each in blocks if "thinking" in each] == ["New."]
    assert (failures(run), run.summary.output) == (["adapt"], "Done.")


async def test_thinking_that_holds_the_key_is_not_stored(talk):
    key = "sk-ant-0123456789"

    run = await talk(Say(OSLO, reasoning=f"The key is {key}"), "Done.", key=key)

    assert key not in "".join(run.lines)
    assert run.summary.output == "Done."


@pytest.mark.parametrize(
    ("effort", "types", "sent"),
    [
        (None, {}, None),
        ("high", {}, {"type": "adaptive", "display": "summarized"}),
        ("low", {"adaptive": NO}, {"type": "enabled", "budget_tokens": 2048}),
        ("none", {}, {"type": "disabled"}),
        ("none", {"disabled": NO}, None),
    ],
)
async def test_effort_is_sent_in_the_form_that_the_model_takes(talk, model_server, effort, types, sent):
    model_server.about["capabilities"] = {"thinking": {"supported": True, "types": types}}
    router = team({"desk": {"must_hand_off": True}, "flight": {}}, "desk > flight")
    settings = {"reasoning_effort": effort, "temperature": 0}

    run = await talk(Say(handoff("flight")), "Done.", document=router, settings=settings)

    body, thinks = model_server.requests[0].body, effort in ("low", "high")
    assert (body.get("thinking"), "tool_choice" in body, "temperature" in body) == (sent, not thinks, not thinks)
    assert ("temperature was left out" in "".join(run.lines), failures(run)) == (thinks, [])


async def test_a_model_that_refuses_adaptive_thinking_gets_a_budget(talk, model_server):
    await talk(
        Fail(400, "adaptive thinking is not supported on this model"), "Done.", settings={"reasoning_effort": "low"}
    )

    assert model_server.requests[1].body["thinking"]["type"] == "enabled"


async def test_messages_are_cached_only_where_they_may_be_sent_again(talk, model_server):
    await talk(Say(handoff("hotel")), "Done.")

    with_tools, without = (seen.body for seen in model_server.requests)
    assert ("cache_control" in with_tools, "cache_control" in without) == (True, False)
    assert without["system"][0]["cache_control"] == {"type": "ephemeral"}


async def test_cache_reads_and_writes_are_counted_and_priced(talk):
    counts = {"input_tokens": 10, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 1000}
    reply = Raw(*block(0, {"type": "text", "text": "Done."}), ended(output_tokens=1, **counts))

    (replied,) = (await talk(reply, price=TokenPrice(4, 20, 0.4, 5))).of("model_replied")

    assert (replied.input_tokens, replied.cached_tokens, replied.cache_write_tokens) == (1110, 100, 1000)
    assert replied.cost == pytest.approx((40 + 40 + 5000 + 20) / 1e6)


async def test_an_output_schema_is_closed_and_still_checked_whole(talk, model_server):
    schema = {"type": "object", "properties": {"score": {"type": "integer", "maximum": 5}}}

    run = await talk('{"score": 9}', '{"score": 5}', document=team({"judge": {"output_schema": schema}}))

    assert model_server.requests[0].schema["properties"] == {"score": {"type": "integer"}}
    assert run.notices == ["output_schema"]


async def test_alternatives_at_the_root_of_a_tool_are_told_in_its_description(talk, model_server):
    parameters = {"type": "object", "properties": {"a": {"type": "string"}}, "anyOf": [{"required": ["a"]}]}
    tools = {"find": {"kind": "fixed", "parameters": parameters}}

    await talk("Done.", document=team({"desk": {"tools": ["find"]}}, tools=tools))

    assert "anyOf" in model_server.requests[0].body["tools"][0]["description"]


@pytest.mark.parametrize(
    ("event", "kind"),
    [
        ({"type": "ping"}, "retry"),
        ({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}, "retry"),
        (ended("refusal"), "fatal"),
    ],
)
async def test_a_stream_that_ends_badly_is_no_answer(talk, event, kind):
    assert failures(await talk(Raw(*block(0, {"type": "text", "text": "Half an"}), event), "Done.")) == [kind]
