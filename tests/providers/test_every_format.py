"""What holds in all four wire formats."""

import asyncio
import json

import pytest

from swarmstudio.providers import profiles
from swarmstudio.providers.extras import Extras
from swarmstudio.providers.formats.readable import readable
from tests.providers.conftest import failures, ran
from tests.providers.test_modes import OSLO, SLIPS
from tests.support.model_server import Fail, Gate, Say, handoff


@pytest.fixture(params=["openai", "ollama", "azure", "anthropic"])
def provider(request):
    return request.param


@pytest.mark.parametrize("provider", ["azure", "anthropic"])
@pytest.mark.parametrize(("steps", "path", "notices", "tool_runs"), SLIPS.values(), ids=SLIPS)
async def test_the_run_holds(talk, steps, path, notices, tool_runs):
    run = await talk(*steps)

    assert run.result == ("completed", "answered", path)
    assert (run.notices, len(ran(run))) == (notices, tool_runs)


async def test_what_it_saw_is_exact_and_reads_the_same(talk, model_server):
    run = await talk(Say("Looking.", OSLO, reasoning="Hm."), "Done.")

    called = run.of("model_called")[1]
    stored = run.state.archive.unpack(called.request)
    system, user, said, result = (sent := readable(called.format, stored)).messages
    assert stored == model_server.requests[1].body
    assert [message.role for message in sent.messages] == ["system", "user", "assistant", "tool"]
    assert (system.text.startswith("You are the desk."), user.text, result.text) == (
        True,
        "The task.",
        "Sunny in Oslo.",
    )
    assert (said.text, said.reasoning, [call.name for call in said.calls]) == ("Looking.", "Hm.", ["lookup"])
    assert [tool.name for tool in sent.tools] == ["lookup", "transfer_to_flight", "transfer_to_hotel"]


async def test_a_long_round_of_calls_stores_each_result_once(talk):
    run = await talk(*[Say(OSLO, reasoning=f"Thought {number}.") for number in range(8)], "Done.")

    assert "".join(piece for event in run.of("model_called") for piece in event.request.new).count("Sunny in") <= 16


async def test_a_refusal_teaches_and_one_that_does_not_is_reported(talk, model_server):
    run = await talk(Fail(400, "temperature is deprecated"), Fail(400, "Nonsense"), settings={"temperature": 0.5})

    assert failures(run) == ["adapt", "fatal"]
    assert "temperature" not in json.dumps(model_server.requests[1].body)


async def test_runs_that_are_refused_together_all_adapt(talk, model_server):
    def answer(seen):
        if "temperature" not in json.dumps(seen.body):
            return "Done."
        model_server.wait_for_requests(3)
        return Fail(400, "temperature is deprecated")

    model_server.answer(answer)

    runs = await asyncio.gather(*(talk(settings={"temperature": 0.5}) for _ in range(3)))

    assert [run.summary.output for run in runs] == ["Done."] * 3


@pytest.mark.parametrize("silence", ["gate", "pause"])
async def test_a_stream_that_goes_silent_is_tried_again(talk, model_server, monkeypatch, silence):
    # Only the first call is impatient. It may be given up before the server has seen it.
    patience = [(600, 600), (0.05, 600) if silence == "gate" else (600, 0.05)]
    monkeypatch.setattr(profiles.Profile, "patience", property(lambda _: patience.pop()))
    model_server.answer(lambda seen: Say("Half an", **{silence: Gate()}) if patience else "Done.")

    run = await talk()

    assert (run.summary.output, failures(run)) == ("Done.", ["retry"])
    assert "silent for 0.05 seconds" in run.of("model_failed")[0].error


async def test_extra_headers_and_fields_are_sent_and_their_secrets_are_kept(talk, model_server):
    headers = (("X-Gateway-Auth", "Bearer gate-secret-1"), ("X-Title", "Travel desk"), ("user-agent", "mine"))
    fields = {"metadata": {"api_key": "body-secret-2", "tier": "flex"}}
    echo = "gate-secret-1 body-secret-2 Travel desk"

    run = await talk(Fail(500, echo), Say(echo, handoff("hotel")), echo, extras=Extras(headers, json.dumps(fields)))

    for seen in model_server.requests + model_server.lookups:
        assert (seen.headers["x-gateway-auth"], seen.headers["user-agent"]) == ("Bearer gate-secret-1", "mine")
    assert model_server.requests[0].body["metadata"] == fields["metadata"]
    stored = run.state.archive.unpack(run.of("model_called")[0].request)
    assert stored["metadata"] == {"api_key": "[hidden]", "tier": "flex"}
    assert "secret-" not in "".join(run.lines)
    assert run.summary.output == "[key] [key] Travel desk"
