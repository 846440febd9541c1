"""A history that outgrows the model's context."""

import pytest

from tests.engine.script import team
from tests.providers.conftest import failures, only
from tests.support.model_server import Fail, Say, handoff

PAIR = team("a b", "a > b", "b > a")
LONG_RUN = [*(Say("word " * 400, handoff("ba"[turn % 2], f"Note {turn}.")) for turn in range(12)), "Done."]


@only("ollama")
@pytest.mark.parametrize(
    ("version", "trained", "asked", "sent"),
    [
        ("0.24.0", None, None, None),
        ("0.24.0", 4096, None, None),
        ("0.24.0", 4096, 9000, 4096),
        ("0.9.6", None, None, 8192),
        ("0.9.6", 4096, None, 4096),
    ],
)
async def test_ollama_keeps_its_own_context_unless_it_would_cut_unseen(
    talk, model_server, version, trained, asked, sent
):
    model_server.version, model_server.window = version, trained

    await talk("Done.", settings={"num_ctx": asked})

    body = model_server.requests[0].body
    assert (body["truncate"], body["shift"], body["options"].get("num_ctx")) == (False, False, sent)


@only("ollama")
async def test_ollamas_context_is_learnt_once_the_model_is_loaded(talk, model_server):
    model_server.loaded_window = None

    def load(seen):
        model_server.loaded_window = 4096
        return LONG_RUN[0]

    run = await talk(load, *LONG_RUN[1:], document=PAIR)

    assert (run.summary.output, failures(run), "history_trimmed" in run.notices) == ("Done.", [], True)


async def test_a_long_run_on_a_small_context_leaves_out_old_turns(talk, mode, model_server):
    model_server.window = 4096

    run = await talk(*LONG_RUN, document=PAIR)

    assert (run.summary.output, len(run.summary.node_history)) == ("Done.", 13)
    assert "history_trimmed" in run.notices
    last = model_server.requests[-1].text
    assert ("The task." in last, "Note 11." in last, "Note 0." in last) == (True, True, False)


async def test_a_task_that_cannot_fit_says_what_to_raise(talk, mode, model_server):
    model_server.window = 4096

    run = await talk(task="word " * 5000)

    assert run.result[:2] == ("failed", "context_overflow")
    assert "num_ctx" in run.summary.message


@only("ollama")
async def test_a_task_that_surely_cannot_fit_is_not_left_to_a_server_that_might_cut_it(talk, model_server):
    run = await talk("Done.", task="word " * 300, settings={"num_ctx": 200})

    assert (run.summary.reason, model_server.requests) == ("context_overflow", [])


@pytest.mark.parametrize(
    "refusal",
    [
        Fail(400, "This model's maximum context length is 4096 tokens.", "context_length_exceeded"),
        Fail(400, "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it"),
        Fail(400, "The input token count (5000) exceeds the maximum number of tokens allowed (4096)."),
        Fail(400, "prompt is too long: 5000 tokens > 4096 maximum"),
        Fail(400, "Range of input length should be [1, 4096]"),
        Fail(400, "Your request exceeded model token limit: 4096"),
        Fail(413, "Too big"),
    ],
    ids=lambda fail: fail.message[:30],
)
async def test_each_servers_word_for_an_overflow_shortens_the_history(talk, model_server, refusal):
    run = await talk(*LONG_RUN[:4], refusal, "Done.", document=PAIR)

    assert (run.summary.output, failures(run)) == ("Done.", ["overflow"])
    assert len(model_server.requests[-1].text) < len(model_server.requests[-2].text)
