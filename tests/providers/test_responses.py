"""OpenAI and Azure, through the Responses API."""

import pytest

from swarmstudio.engine.ports import Prompt, UserMessage
from swarmstudio.engine.spec import Settings
from swarmstudio.providers import ModelSetup, build
from tests.engine.script import team
from tests.providers.conftest import failures, only, ran
from tests.support.model_blocks import signature
from tests.support.model_server import Fail, Raw, Say, call, handoff

pytestmark = only("azure")
OSLO = call("lookup", city="Oslo")


def done(**item):
    return {"type": "response.output_item.done", "item": item}


def ended(status="completed", **response):
    return {"type": f"response.{status}", "response": {"status": status, **response}}


@pytest.mark.parametrize(
    ("url", "model", "settings", "expected"),
    [
        ("https://api.openai.com/v1", "gpt-5", {}, "responses"),
        ("https://eu.api.openai.com/v1", "gpt-5", {"seed": 1}, "responses"),
        ("https://shop.openai.azure.com/openai/v1", "mine", {}, "responses"),
        ("https://api.openai.com/v1", "gpt-4o", {}, "responses"),
        ("https://api.openai.com/v1", "gpt-4o", {"stop": ["END"]}, "chat_completions"),
        ("https://api.groq.com/openai/v1", "gpt-5", {}, "chat_completions"),
    ],
)
async def test_the_address_chooses_the_api(provider, url, model, settings, expected):
    """Nothing is sent: a hosted provider is asked for no metadata."""
    built = build(ModelSetup(connection="c", provider="openai", url=url, model=model))

    request = await built.prepare(Prompt("Help.", [UserMessage("Hello.")], settings=Settings(**settings)))

    assert request.format == expected
    assert ("include" in request.body) == (expected == "responses" and model != "gpt-4o")


async def test_reasoning_is_carried_across_calls_and_nothing_is_stored(talk, model_server):
    run = await talk(Say(OSLO, reasoning="Hm."), "Done.", settings={"reasoning_effort": "low", "max_tokens": 500})

    body = model_server.requests[1].body
    thought, called, result = body["input"][2:]
    assert (body["store"], body["max_output_tokens"], body["reasoning"]["effort"]) == (False, 500, "low")
    assert thought["encrypted_content"] == signature("Hm.")
    assert result == {"type": "function_call_output", "call_id": called["call_id"], "output": "Sunny in Oslo."}
    assert run.of("model_replied")[0].reasoning == "Hm."


async def test_items_go_back_in_their_order_with_their_phase(talk, model_server):
    items = [
        done(type="reasoning", summary=[], encrypted_content="one"),
        done(type="message", phase="commentary", content=[{"text": "Looking."}]),
        done(type="function_call", call_id="a", name="lookup", arguments="{}"),
        done(type="reasoning", summary=[], encrypted_content="two"),
        done(type="function_call", call_id="b", name="lookup", arguments="{}"),
    ]

    await talk(Raw(*items, ended()), "Done.")

    sent = model_server.requests[1].body["input"][2:7]
    assert [i.get("encrypted_content") or i.get("call_id") or i["phase"] for i in sent] == [
        *("one", "commentary", "a", "two", "b")
    ]


async def test_strict_is_sent_only_where_it_takes_no_choice_away(talk, model_server):
    await talk("Done.")

    strict = {tool["name"]: tool["strict"] for tool in model_server.requests[0].body["tools"]}
    assert strict == {"lookup": False, "transfer_to_flight": True, "transfer_to_hotel": True}


async def test_refused_strict_tools_are_sent_without_it(talk, model_server):
    run = await talk(Fail(400, "Invalid schema for function 'transfer_to_hotel': no."), "Done.")

    assert not any(tool["strict"] for tool in model_server.requests[1].body["tools"])
    assert (failures(run), run.summary.output) == (["adapt"], "Done.")


@pytest.mark.parametrize(
    ("schema", "reply", "strict"),
    [
        ({"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}, '{"ok": true}', True),
        ({"type": "object", "properties": {"ok": {"type": "boolean"}}}, "{}", False),
        ({"type": "object", "properties": {"any": {"type": "object"}}, "required": ["any"]}, '{"any": {}}', False),
        ({"type": "array", "items": {"type": "string"}}, "[]", None),
    ],
)
async def test_an_output_schema_is_strict_where_it_qualifies(talk, model_server, schema, reply, strict):
    run = await talk(reply, document=team({"judge": {"output_schema": schema}}))

    assert model_server.requests[0].body.get("text", {}).get("format", {}).get("strict") is strict
    assert run.summary.status == "completed"


async def test_the_schema_mode_has_one_object_at_its_root(talk, model_server):
    run = await talk(Fail(400, "tools is not supported with this model"), Say(OSLO), Say(handoff("hotel")), "Done.")

    actions = model_server.requests[1].schema["properties"]["action"]["enum"]
    assert actions == ["lookup", "transfer_to_flight", "transfer_to_hotel", "answer"]
    assert (run.result, len(ran(run))) == (("completed", "answered", "desk hotel"), 1)


@pytest.mark.parametrize(
    ("words", "gone"),
    [
        ("Your organization must be verified to generate reasoning summaries.", "reasoning"),
        ("Encrypted content is not supported with this model.", "include"),
        ("Unsupported parameter: 'temperature' is not supported with this model.", "temperature"),
    ],
)
async def test_only_what_is_refused_is_left_out(talk, model_server, words, gone):
    await talk(Fail(400, words), "Done.", settings={"temperature": 0})

    before, after = (seen.body for seen in model_server.requests)
    assert after == {key: value for key, value in before.items() if key != gone} != before


async def test_a_model_with_only_chat_completions_gets_those(talk, model_server):
    run = await talk(Fail(400, "The requested model 'm' is not supported with the Responses API."), "Done.")

    assert [seen.path for seen in model_server.requests] == ["/v1/responses", "/v1/chat/completions"]
    assert run.summary.output == "Done."


async def test_a_setting_that_it_has_no_place_for_is_named_once(talk):
    run = await talk(Say(OSLO), "Done.", settings={"seed": 3})

    assert [notice.message for notice in run.of("notice")] == ["seed was left out: this model refuses it."]


@pytest.mark.parametrize(
    ("event", "kind"),
    [
        ({"type": "response.output_text.delta", "delta": "Half an"}, "retry"),
        (ended("failed", error={"code": "server_error", "message": "Oops"}), "retry"),
        ({"type": "error", "code": "insufficient_quota", "message": "No credit"}, "fatal"),
        ({"type": "error", "error": {"code": "context_length_exceeded", "message": "Too long"}}, "overflow"),
        (ended("incomplete", incomplete_details={"reason": "content_filter"}), "fatal"),
    ],
)
async def test_a_stream_that_ends_badly_is_no_answer(talk, event, kind):
    assert failures(await talk(Raw(event), "Done.")) == [kind]
