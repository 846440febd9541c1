"""Repeatable calls in one reply run side by side."""

import asyncio

from swarmstudio.engine.ports import Stop, ToolError
from tests.engine.script import FixedToolbox, Played, call, never, play, say, team

TOOLS = {
    "look": {"kind": "fixed", "repeatable": True},
    "book": {"kind": "fixed"},
    "peek": {"kind": "fixed", "repeatable": True, "approval": True},
}
DESK = team({"a": {"tools": list(TOOLS)}}, tools=TOOLS)


def moves(run):
    return " ".join(event.type[5:] for event in run.log if event.type in ("tool_started", "tool_finished"))


async def test_they_overlap_and_the_model_reads_their_results_in_its_own_order():
    second_done = asyncio.Event()

    async def look(at):
        if at == "first":
            await second_done.wait()
            return "slow"
        second_done.set()
        raise ToolError("quick")

    replies = [say("", call("look", at="first"), call("look", at="second")), say("Done.")]
    run = await play(DESK, replies, toolbox=FixedToolbox({"look": look}))
    assert [event.result for event in run.of("tool_finished")] == ["quick", "slow"]
    assert run.shown("a").endswith("slow\nError: quick")


async def test_a_call_with_effects_runs_alone_and_keeps_its_place():
    async def pause():
        await asyncio.sleep(0)
        return "ok"

    calls = [call(name) for name in ("look", "book", "book", "look")]
    run = await play(DESK, [say("", *calls), say("Done.")], toolbox=FixedToolbox({"look": pause, "book": pause}))
    assert moves(run) == " ".join(["started finished"] * 4)
    assert [name for name, _ in run.world.toolbox.calls] == ["look", "book", "book", "look"]


async def test_a_call_that_needs_approval_does_not_start_beside_another():
    run = await play(DESK, [say("", call("look"), call("peek"), call("look"))])
    assert (run.summary.status, run.world.toolbox.calls) == ("waiting", [("look", {})])


async def test_at_most_eight_run_at_once_and_a_stop_ends_them_all():
    before = asyncio.all_tasks()
    run = Played(DESK, [say("", *[call("look")] * 9)], toolbox=FixedToolbox({"look": never}))
    driving = asyncio.create_task(run.drive())
    await run.until("tool_started", 8)
    run.world.orders.put_nowait(Stop())
    await driving
    await asyncio.sleep(0)
    assert (run.summary.status, len(run.of("tool_started"))) == ("cancelled", 8)
    assert asyncio.all_tasks() == before
