"""`fallback_models`, from one wire format to another."""

from contextlib import closing
from dataclasses import replace

import pytest

from swarmstudio.engine.events import ModelFailed
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.runner import retries
from swarmstudio.engine.runner.retries import RETRY_DELAYS
from swarmstudio.engine.spec import Team
from swarmstudio.providers import build
from tests.engine.script import Played, team
from tests.providers.conftest import DESK
from tests.providers.test_context import LONG_RUN, PAIR
from tests.support.model_server import Fail, ModelServer, Raw, Say, call, handoff
from tests.support.model_wire import delta

OSLO = call("lookup", city="Oslo")
TOO_LONG = Fail(400, "This model's maximum context length is 4096 tokens.")


@pytest.fixture
def spare():
    with closing(ModelServer()) as server:
        yield server
    assert not server.rejected


@pytest.fixture
def play(model_server, spare):
    async def run(document=DESK, first="openai", second="anthropic"):
        models = {
            "main/test-model": build(model_server.setup(first, connection="main")),
            "spare/test-model": build(spare.setup(second, connection="spare")),
        }

        async def model(name):
            return models[name]

        played = Played(document | {"model": "main/test-model", "fallback_models": ["spare/test-model"]}, None)
        played.world = replace(played.world, model=model)
        return await played.drive()

    return run


def called(run):
    return [event.model.partition("/")[0] for event in run.of("model_called")]


@pytest.mark.parametrize(
    "fault",
    [Fail(503), Fail(429, headers={"Retry-After": "3600"}), Fail(402), Fail(404, "model not found"), TOO_LONG],
    ids=lambda fail: str(fail.status),
)
async def test_the_next_model_takes_the_call_at_once_and_the_log_says_so(play, model_server, spare, fault):
    model_server.script(fault)
    spare.script("Done.")

    run = await play()

    (failed,) = run.of("model_failed")
    assert (failed.model, failed.fallback, failed.retry_seconds) == ("main/test-model", "spare/test-model", 0)
    assert (called(run), run.summary.output) == (["main", "spare"], "Done.")


@pytest.mark.parametrize("fault", [Fail(400, "Stopped by the content filter"), Fail(400, "Nonsense")])
async def test_a_request_that_is_refused_goes_to_no_other_model(play, model_server, fault):
    model_server.script(fault)

    run = await play()

    assert (called(run), run.summary.reason) == (["main"], "model_error")


async def test_a_fallback_keeps_its_turn_and_the_next_turn_starts_with_the_first(play, model_server, spare):
    model_server.script(Fail(503), "Done.")
    spare.script(Say(OSLO), Say(handoff("hotel")))

    assert called(await play()) == ["main", "spare", "spare", "main"]


async def test_when_all_are_down_each_is_tried_again_and_all_are_named(play, model_server, spare):
    model_server.answer(lambda seen: Fail(503))
    spare.script(Fail(503), Fail(402))

    run = await play()

    assert called(run) == ["main", "spare"] * 2 + ["main"] * 6
    assert "main/test-model after 8 tries" in run.summary.message
    assert "spare/test-model had failed" in run.summary.message


def test_a_model_with_no_fallback_is_waited_for_about_a_minute(monkeypatch):
    monkeypatch.setattr(retries, "RETRY_DELAYS", RETRY_DELAYS)
    failures, waited = [ModelFailed(turn=1, kind="retry", model="m")], 0
    while following := retries.next_try(["m"], failures):
        failures, waited = [*failures, failures[0]], waited + following[1]

    assert 55 < waited < 80


@pytest.mark.parametrize(("spare_window", "moves"), [(None, True), (2048, False)])
async def test_a_history_is_trimmed_only_if_no_fallback_has_more_room(play, model_server, spare, spare_window, moves):
    steps = iter(LONG_RUN)
    model_server.window, spare.window = 4096, spare_window
    for server in (model_server, spare):
        server.answer(lambda seen: next(steps))

    run = await play(PAIR, first="ollama")

    assert run.summary.output == "Done."
    assert ("spare" in called(run), "history_trimmed" in run.notices) == (moves, not moves)


async def test_a_prompt_too_long_for_all_is_trimmed(play, model_server, spare):
    model_server.script(*LONG_RUN[:4], TOO_LONG, "Done.")
    spare.script(TOO_LONG)

    run = await play(PAIR)

    assert (called(run)[4:], run.summary.output) == (["main", "spare", "main"], "Done.")
    assert "history_trimmed" in run.notices


@pytest.mark.parametrize("second", ["openai", "azure", "anthropic"])
async def test_signed_reasoning_goes_to_no_other_model(play, model_server, spare, second):
    model_server.script(Say(OSLO, reasoning="Hm."), Fail(503))
    spare.script("Done.")

    run = await play(first="anthropic", second=second)

    assert "signed:" in str(model_server.requests[1].body)
    assert ("signed:" in str(spare.requests[0].body), run.summary.output) == (False, "Done.")


async def test_the_id_of_another_models_call_is_made_one_that_this_takes(play, model_server, spare):
    made = {"id": "functions.lookup:0", "function": {"name": "lookup", "arguments": "{}"}}
    model_server.script(Raw(delta("tool_calls", tool_calls=[made])), Fail(503))
    spare.script("Done.")

    assert (await play()).summary.output == "Done."


def test_fallbacks_are_inherited_unless_set_and_an_override_has_none():
    nodes = {"a": {}, "b": {"fallback_models": []}, "c": {"model": "x/c", "fallback_models": ["x/d", "x/c"]}}
    graph = Graph(Team(**team(nodes | {"inner": {"kind": "team", "nodes": {"e": {}}}}, fallback_models=["x/f"])))

    found = [graph.models_of(path, "x/m") for path in ("a", "b", "c", "inner/e")]

    assert found == [["x/m", "x/f"], ["x/m"], ["x/c", "x/d"], ["x/m", "x/f"]]
    assert graph.models("x/m") == ["x/m", "x/c", "x/f", "x/d"]
    assert (graph.models("x/m", "x/o"), graph.models_of("a", "dry-run")) == (["x/o"], ["dry-run"])
