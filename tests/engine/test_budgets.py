"""Budgets with calls in flight, and time limits across a sleep."""

import asyncio
from dataclasses import replace

import pytest

from runs import findings
from swarmstudio.engine import threads
from swarmstudio.engine.ports import Usage
from tests.engine.clock import in_simulated_time
from tests.engine.script import Played, play, say, slow, team

A_DOLLAR = {"usage": Usage(999_000, 1000)}
PRICE = 1e-6


def fan(width, **limits):
    branches = [f"b{number}" for number in range(width)]
    edges = [f"a - {branch}" for branch in branches]
    return team(" ".join(["a", *branches]), *edges, limits={"max_iterations": 200, **limits})


@pytest.mark.parametrize("limit", [{"max_cost": 2.5}, {"max_total_tokens": 2_500_000}])
@in_simulated_time
async def test_branches_pass_a_budget_by_one_call_at_most(limit):
    run = await play(fan(100, **limit), lambda _: slow(1, say("Done.", **A_DOLLAR)), price=PRICE)
    assert run.result[:2] == ("failed", *limit)
    assert (len(run.model.prompts), run.summary.usage["cost"]) == (3, pytest.approx(3))


@in_simulated_time
async def test_a_models_first_call_goes_alone_under_a_cost_budget():
    document = fan(100, max_cost=1.5)
    document["nodes"]["a"] = {"kind": "reply", "text": "Go."}
    run = await play(document, lambda _: slow(1, say("Done.", **A_DOLLAR)), price=PRICE)
    assert (run.result[1], len(run.model.prompts)) == ("max_cost", 2)


@in_simulated_time
async def test_branches_that_fit_the_budget_run_side_by_side():
    run = await play(fan(20, max_cost=5), lambda _: slow(1, say("Done.")), price=PRICE)
    assert (run.result[0], run.of("model_queued"), run.summary.message) == ("completed", [], "")
    assert run.state.seconds == pytest.approx(2, abs=0.1)


@in_simulated_time
async def test_branches_that_were_held_back_go_on_when_the_estimates_prove_too_high():
    run = await play(fan(20, max_cost=0.01, node_timeout=2), lambda _: slow(1, say("Done.")), price=PRICE)
    assert (run.result[0], len(run.model.prompts)) == ("completed", 21)
    assert run.of("model_queued")


async def test_a_run_whose_last_call_passed_its_budget_says_so():
    run = await play(team("a", limits={"max_cost": 0.5}), [say("Done.", **A_DOLLAR)], price=PRICE)
    assert (run.result[0], run.summary.message) == ("completed", "The team spent $1, past its budget of $0.5.")
    assert [(found.kind, found.field) for found in findings.find(run.graph, run.state)] == [
        ("over_budget", "limits.max_cost")
    ]


async def test_the_thread_is_not_told_that_a_run_which_passed_its_budget_ended_early():
    run = await play(team("a", limits={"max_cost": 0.5}), [say("Done.", **A_DOLLAR)], price=PRICE)
    (exchange,) = threads.carry_on(run.graph, run.graph, run.state).history
    assert exchange.reply == "Done."


@pytest.mark.parametrize(("works", "reason"), [(5, "answered"), (20, "execution_timeout")])
@in_simulated_time
async def test_a_sleep_is_on_no_clock_but_the_work_around_it_is(works, reason):
    slept = []

    async def across_a_sleep():
        await asyncio.sleep(works)
        asyncio.get_running_loop()._skipping.seconds += 7200
        slept.append(7200)
        await asyncio.sleep(works)
        return say("Done.")

    run = Played(team("a", limits={"execution_timeout": 30}), [across_a_sleep])
    run.world = replace(run.world, slept=lambda: sum(slept))
    await run.drive()
    assert run.result[1] == reason
    assert run.state.seconds == pytest.approx(min(2 * works, 30), abs=0.1)
