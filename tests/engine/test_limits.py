import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from swarmstudio.engine.ports import ModelError, Stop, Usage
from swarmstudio.engine.runner import driver
from swarmstudio.engine.runner.journal import now
from tests.engine.clock import in_simulated_time
from tests.engine.script import Played, call, never, play, say, slow, team

SCRIPTED_RUNS = Path(__file__).parents[3] / "shared" / "guardrails.jsonl"


def swarm(**limits):
    return team("a b c", handoffs="any", limits=limits)


def ring(*names):
    return lambda prompt: say("Working.", to=names[len(prompt.node_history) % len(names)])


if SCRIPTED_RUNS.exists():

    @pytest.mark.parametrize(
        "case", [json.loads(line) for line in SCRIPTED_RUNS.read_text().splitlines()], ids=lambda case: case["name"]
    )
    @in_simulated_time
    async def test_scripted_swarm_gives_what_is_expected(case):
        replies = [
            ModelError("HTTP 500")
            if "http_error" in reply
            else slow(reply.get("delay_s", 0), say(reply["text"], to=reply.get("handoffs")))
            for reply in case["replies"]
        ]
        run = await play(team(" ".join(case["agents"]), handoffs="any", limits=case["limits"]), replies)
        assert {key: getattr(run.summary, key) for key in case["expected"]} == case["expected"]


async def test_n_handoffs_allows_n_and_the_refused_one_is_no_handoff_event():
    run = await play(swarm(max_handoffs=2), ring("a", "b", "c"))
    assert run.result == ("failed", "max_handoffs", "a b c")
    assert [(event.source, event.to) for event in run.of("handoff")] == [("a", "b"), ("b", "c")]
    assert "raise max_handoffs" in run.summary.message
    assert run.summary.output == "Working."


async def test_turns_are_checked_before_handoffs():
    run = await play(swarm(max_handoffs=1, max_iterations=2), ring("a", "b"))
    assert run.result == ("failed", "max_iterations", "a b")


async def test_back_and_forth_names_the_two_agents():
    limits = {"repetitive_handoff_detection_window": 4, "repetitive_handoff_min_unique_agents": 3}
    run = await play(swarm(**limits), ring("a", "b"))
    assert run.result == ("failed", "repetitive_handoff", "a b a b")
    assert run.summary.message.startswith("a and b passed the task back and forth for 4 turns")


async def test_a_router_does_not_count_towards_repetition():
    limits = {"repetitive_handoff_detection_window": 2, "repetitive_handoff_min_unique_agents": 2}
    document = team({"boss": {"must_hand_off": True}, "a": {}}, "boss > a", "a - boss", limits=limits)
    run = await play(document, lambda prompt: say(to="a") if prompt.node == "boss" else say("Hello."))
    assert run.result == ("failed", "repetitive_handoff", "boss a boss a boss")


async def test_a_turn_that_never_finishes_hits_its_call_limit():
    run = await play(swarm(max_model_calls=3), lambda prompt: say(to="ghost"))
    assert run.result == ("failed", "max_model_calls", "a")
    assert run.summary.usage["model_calls"] == 3


@pytest.mark.parametrize("limit", ["node_timeout", "execution_timeout"])
@in_simulated_time
async def test_a_time_limit_interrupts_a_silent_call(limit):
    run = await play(swarm(**{limit: 0.05}), [never])
    assert run.result == ("failed", limit, "a")


@in_simulated_time
async def test_waiting_for_a_place_is_shown_and_uses_no_time():
    @asynccontextmanager
    async def busy_server(model, waiting):
        waiting()
        await asyncio.sleep(0.7)
        yield

    run = await play(swarm(node_timeout=0.5, execution_timeout=0.5), [say("Done.")], admit=busy_server)
    assert run.result == ("completed", "answered", "a")
    assert len(run.of("model_queued")) == 1


@in_simulated_time
async def test_the_clock_starts_again_once_there_is_a_place():
    @asynccontextmanager
    async def busy_server(model, waiting):
        waiting()
        await asyncio.sleep(0.01)
        yield

    run = await play(swarm(node_timeout=0.1), [never], admit=busy_server)
    assert run.summary.reason == "node_timeout"


@in_simulated_time
async def test_waiting_for_a_delegate_is_not_the_callers_time():
    document = team("boss a b", "boss ? a", "a - b", limits={"node_timeout": 0.7})
    replies = [say("", call("ask_a", task="Go")), slow(0.4, say("A")), slow(0.4, say("B")), say("Done.")]
    assert (await play(document, replies)).result == ("completed", "answered", "boss a b boss")


async def test_token_budget_stops_the_next_turn():
    run = await play(swarm(max_total_tokens=30), ring("a", "b"))
    assert run.result == ("failed", "max_total_tokens", "a b")


async def test_missing_counts_are_null_but_the_budget_estimates_them():
    run = await play(swarm(max_total_tokens=30), [say("Working.", to="b", usage=Usage())])
    assert run.result == ("failed", "max_total_tokens", "a")
    assert run.summary.usage == {"model_calls": 1, "input_tokens": None, "output_tokens": None, "cost": None}


async def test_cost_budget():
    run = await play(swarm(max_cost=0.4), ring("a", "b"), price=0.01)
    assert run.result == ("failed", "max_cost", "a b a")
    assert run.summary.usage["cost"] == pytest.approx(0.45)


async def test_stop_keeps_the_text_that_had_streamed():
    async def half():
        run.model.stream("text", "Half a th")
        streamed.set()
        await never()

    run, streamed = Played(swarm(), [say(to="b"), half]), asyncio.Event()
    driving = asyncio.create_task(run.drive())
    await streamed.wait()
    run.world.orders.put_nowait(Stop())
    await asyncio.wait_for(driving, 10)
    assert run.result == ("cancelled", "cancelled", "a b")
    assert run.of("model_failed")[0].text == "Half a th"
    assert run.summary.usage["model_calls"] == 2


async def test_a_waiting_run_is_ended_with_no_worker():
    run = await play(team({"person": {"kind": "human"}}), [])
    state = run.state
    ending = driver.wind_up(run.graph, state, Stop())
    assert [event.type for event in ending] == ["halted", "turn_ended", "run_ended"]
    assert (state.status, state.pending) == ("cancelled", {})


async def test_loading_a_model_is_on_no_clock():
    async def load(name):
        if not loaded:
            await asyncio.sleep(0.05)
            loaded.append(now())
        return run.model

    run, loaded = Played(swarm(), [say("Done.")]), []
    run.world = replace(run.world, model=load)
    await run.drive()
    assert run.result == ("completed", "answered", "a")
    assert loaded[0] <= run.of("run_resumed")[0].at


async def test_stop_does_not_wait_for_a_model_to_load():
    run = Played(swarm(), [])
    run.world = replace(run.world, model=lambda name: never())
    await asyncio.wait_for(run.drive(Stop()), 10)
    assert run.result == ("cancelled", "cancelled", "")
