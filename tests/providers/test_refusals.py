"""What follows when a server says no."""

import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from swarmstudio.providers import Endpoint, faults
from swarmstudio.providers.transport import wire
from tests.engine.script import team
from tests.providers.conftest import failures, only
from tests.support.model_server import Fail, Raw, Say, call, handoff

PASSING = [
    *(Fail(status) for status in (408, 429, 500, 502, 503, 529)),
    Fail(429, "You exceeded your current quota, please check your plan. Please retry in 0.01s."),
    Fail(429, "Rate limit reached: too many tokens per minute"),
    Fail(400, "Failed to call a function. Please adjust your prompt.", "tool_use_failed"),
    Fail(500, "could not stop the runner: its output has a bad format"),
    Fail(500, "error parsing tool call: unexpected end of JSON input"),
]
FATAL = [
    (Fail(401, "Who are you"), "enter the right key"),
    (Fail(400, "API key not valid. Please pass a valid API key"), "enter the right key"),
    (Fail(402, "Insufficient Balance"), "Add credit"),
    (Fail(429, "You exceeded your current quota", "insufficient_quota"), "Add credit"),
    (Fail(429, "You exceeded your current quota. Requests, limit: 0, model: pro. Please retry in 0.01s"), "Add credit"),
    (Fail(403, "Not in your region"), "may use this model"),
    (Fail(404, "The model `x` does not exist"), "Choose a model"),
    (Fail(404, "404 page not found"), "ends in /v1"),
    (Fail(500, "model requires more system memory (9 GiB) than is available"), "smaller model"),
    (Fail(400, "Invalid schema for function 'lookup': tools[0] has an unsupported keyword"), "settings and tools"),
    (Fail(422, "{'loc': ('body', 'n'), 'msg': 'Bad', 'input': {'stream_options': {}}}"), "settings and tools"),
    (Fail(400, "max_tokens is too large: 99999"), "settings and tools"),
]


@pytest.mark.parametrize("refusal", PASSING, ids=lambda fail: f"{fail.status} {fail.message[:20]}")
async def test_a_passing_fault_is_retried_by_the_engine_alone(talk, model_server, refusal):
    run = await talk(refusal, "Done.", settings={"stop": ["END"]})

    assert (run.summary.output, failures(run), len(model_server.requests)) == ("Done.", ["retry"], 2)


@pytest.mark.parametrize(("refusal", "advice"), FATAL, ids=[fail.message[:25] for fail, _ in FATAL])
async def test_a_lasting_fault_fails_at_once_in_the_providers_words(talk, model_server, refusal, advice):
    run = await talk(refusal)

    assert (*run.result[:2], len(model_server.requests)) == ("failed", "model_error", 1)
    assert refusal.message in run.summary.message
    assert advice in run.summary.message


async def test_retry_after_is_obeyed(talk):
    run = await talk(Fail(429, headers={"Retry-After": "0.05"}), "Done.")

    assert run.of("model_failed")[0].retry_seconds == 0.05


def test_retry_after_may_be_a_date_or_nonsense():
    soon = format_datetime(datetime.now(UTC) + timedelta(hours=1))

    assert 3000 < wire.refusal(429, b"", {"retry-after": soon}).retry_after <= 3600
    assert [wire.refusal(429, b"", {"retry-after": bad}).retry_after for bad in ("inf", "-1", "soon")] == [None] * 3


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "No luck", "code": 400}},
        [{"error": {"message": "No luck"}}],
        {"error": "No luck"},
        {"object": "error", "message": "No luck"},
        {"detail": "No luck"},
        {"error": {"message": "No", "metadata": {"raw": "luck"}}},
    ],
)
def test_the_words_are_found_in_any_shape_of_error(body):
    fault = wire.refusal(400, json.dumps(body).encode(), {})

    assert faults.quote(fault, Endpoint("mock", "openai", "")) == "mock answered 400: No luck."


async def test_a_server_that_is_down_is_named_with_its_address(talk, model_server):
    model_server.close()

    run = await talk()

    assert run.result[:2] == ("failed", "model_error")
    assert f"Could not reach mock at {model_server.root}" in run.summary.message


async def test_a_web_page_is_not_quoted(talk):
    run = await talk(Raw(b"<html><script>x</script></html>", content_type="text/html"))

    assert failures(run) == ["fatal"]
    assert "a web page came" in run.summary.message


NO_TOOLS = [
    Fail(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
    Fail(400, "registry/gemma:2b does not support tools"),
    Fail(404, "No endpoints found that support tool use."),
    Fail(400, "Function calling is not enabled for this model"),
    Fail(500, "tools param requires --jinja flag"),
    Fail(400, "Unrecognized request argument supplied: tools"),
]


@pytest.mark.parametrize("refusal", NO_TOOLS, ids=lambda fail: fail.message[:25])
async def test_refused_tools_lead_to_a_schema(talk, refusal):
    run = await talk(refusal, Say(handoff("flight")), "Done.")

    assert run.result == ("completed", "answered", "desk flight")
    assert [event.mode for event in run.of("model_called")] == ["tools", "schema", "schema"]


async def test_one_refused_schema_takes_nothing_from_other_teams(talk, model_server):
    model_server.tools = False

    refused = await talk(Fail(400, "invalid JSON schema in format"), "Done.")
    other = await talk("Done.", document=team("a b", "a > b"))

    assert [run.of("model_called")[-1].mode for run in (refused, other)] == ["prompt", "schema"]


ROUTER = team({"desk": {"prompt": "Route.", "must_hand_off": True}, "flight": {}}, "desk > flight")
ADAPTATIONS = {
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.": {
        "max_tokens": None,
        "max_completion_tokens": 50,
    },
    "Unsupported value: 'temperature' does not support 0.5 with this model.": {"temperature": None},
    'Invalid JSON payload received. Unknown name "seed": Cannot find field.': {"seed": None},
    "Unrecognized request argument supplied: top_k": {"top_k": None},
    "Extra inputs are not permitted: stream_options": {"stream_options": None},
    "Thinking mode does not support this tool_choice": {"tool_choice": None},
    "Unrecognized request argument supplied: reasoning_effort": {"reasoning_effort": None},
    "Function tools with reasoning_effort are not supported in /v1/chat/completions.": {"reasoning_effort": "none"},
}


@only("openai")
@pytest.mark.parametrize(("words", "change"), ADAPTATIONS.items(), ids=lambda value: str(value)[:30])
async def test_only_what_is_refused_is_changed(talk, model_server, words, change):
    settings = {"max_tokens": 50, "temperature": 0.5, "seed": 1, "top_k": 40, "reasoning_effort": "low"}

    run = await talk(Fail(400, words), Say(handoff("flight")), "Done.", document=ROUTER, settings=settings)

    before, after = (seen.body for seen in model_server.requests[:2])
    assert after == {key: value for key, value in (before | change).items() if value is not None}
    assert (run.summary.output, failures(run), run.notices) == ("Done.", ["adapt"], [])


@only("openai")
async def test_reasoning_that_cannot_be_turned_off_leads_to_a_schema(talk):
    with_tools = Fail(400, "Function tools with reasoning_effort are not supported in /v1/chat/completions.")
    off = Fail(400, "Unsupported value: 'reasoning_effort' does not support 'none' with this model.")

    run = await talk(with_tools, off, Say(handoff("flight")), "Done.")

    assert run.result == ("completed", "answered", "desk flight")
    assert run.of("model_called")[-1].mode == "schema"


async def test_a_later_run_is_told_of_a_setting_left_out_and_another_value_is_still_sent(talk, model_server):
    await talk(Fail(400, "temperature must be at most 1"), "Done.", settings={"temperature": 1.5})

    later = await talk(Say(call("lookup")), "Done.", settings={"temperature": 1.5})
    await talk("Done.", settings={"temperature": 0.5})

    assert [notice.message for notice in later.of("notice")] == ["temperature was left out: this model refuses it."]
    assert '"temperature": 0.5' in json.dumps(model_server.requests[-1].body)


async def test_a_refused_system_message_is_put_before_the_task(talk, model_server):
    run = await talk(Fail(400, "System role not supported"), "Done.")

    (only_message,) = model_server.requests[-1].messages
    assert only_message["content"].startswith("You are the desk.")
    assert only_message["content"].endswith("The task.")
    assert run.summary.output == "Done."


@only("openai")
async def test_reasoning_is_left_out_of_the_history_once_it_is_refused(talk, model_server):
    refusal = Fail(400, "'messages.2': property 'reasoning_content' is unsupported")

    await talk(Say(call("lookup"), reasoning="Hm."), refusal, "Done.")

    assert ["reasoning_content" in seen.messages[2] for seen in model_server.requests[1:]] == [True, False]


@only("ollama")
async def test_ollama_gets_settings_by_its_own_names(talk, model_server):
    settings = {"max_tokens": 50, "temperature": 0, "num_ctx": 2048, "reasoning_effort": "low"}

    await talk(Fail(400, '"test-model" does not support thinking'), "Done.", settings=settings)

    first, second = (seen.body for seen in model_server.requests)
    assert first["options"] == {"num_predict": 50, "temperature": 0, "num_ctx": 2048}
    assert (first["think"], "think" in second) == ("low", False)


@only("ollama")
async def test_one_refused_level_of_thinking_takes_no_other_away(talk, model_server):
    refusal = Fail(400, 'think value "low" is not supported for this model')
    await talk(refusal, "Done.", settings={"reasoning_effort": "low"})

    await talk("Done.", settings={"reasoning_effort": "none"})

    assert model_server.requests[-1].body["think"] is False


@only("openai")
@pytest.mark.parametrize(
    "words",
    [
        "The `reasoning_content` in the thinking mode must be passed back to the API.",
        "thinking is enabled but reasoning_content is missing in assistant tool call message at index 2",
    ],
)
async def test_reasoning_is_sent_with_every_reply_once_it_is_demanded(talk, model_server, words):
    run = await talk(Say(call("lookup"), reasoning="Hm."), Say(call("lookup")), Fail(400, words), "Done.")

    replies = [message for message in model_server.requests[-1].messages if message["role"] == "assistant"]
    assert ([reply["reasoning_content"] for reply in replies], run.summary.output) == (["Hm.", " "], "Done.")


@only("openai")
async def test_a_call_with_no_signature_gets_the_placeholder_once(talk, model_server):
    refusal = Fail(400, "Function call is missing a thought_signature in functionCall parts.")

    run = await talk(Say(call("lookup")), refusal, refusal)

    (sent,) = model_server.requests[-1].messages[2]["tool_calls"]
    assert sent["extra_content"] == {"google": {"thought_signature": "skip_thought_signature_validator"}}
    assert failures(run) == ["adapt", "fatal"]


@only("openai")
@pytest.mark.parametrize("status", [400, 200])
@pytest.mark.parametrize("written", ['{"name": "lookup", "arguments": {"days": "many"}}', "<garbled"])
async def test_a_call_that_groq_refuses_leaves_native_tools_on(talk, status, written):
    words = "Tool call validation failed: parameters for tool lookup did not match: additionalProperties not allowed"
    refusal = {"error": {"message": words, "code": "tool_use_failed", "failed_generation": written}}

    run = await talk(Raw(json.dumps(refusal).encode(), status=status), "Done.")

    assert [event.mode for event in run.of("model_called")] == ["tools", "tools"]
    assert (failures(run), run.notices) == ((["retry"], []) if written == "<garbled" else ([], ["invalid_call"]))


@only("openai")
async def test_a_gateway_that_refuses_alternatives_at_the_root_gets_one_object(talk, model_server):
    model_server.tools = False
    refusal = Fail(400, """Invalid schema for response_format: schema must be a JSON Schema of 'type: "object"'.""")

    run = await talk(refusal, Say(handoff("flight")), "Done.")

    assert model_server.requests[1].schema["type"] == "object"
    assert run.result == ("completed", "answered", "desk flight")
