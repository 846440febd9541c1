import asyncio

import pytest

from swarmstudio.engine import answers
from swarmstudio.engine.events import Answered
from swarmstudio.engine.ports import Hooks, ToolError
from tests.engine.clock import in_simulated_time
from tests.engine.script import FixedToolbox, Played, call, never, play, say, team

AMOUNT = {"type": "object", "properties": {"amount": {"type": "number"}}, "required": ["amount"]}


def shop(nodes=None, *edges, **refund):
    tools = {
        "look": {"kind": "fixed", "reply": "Order 7"},
        "refund": {"kind": "fixed", "parameters": AMOUNT, "reply": "Refunded {amount}", **refund},
    }
    return team(nodes or {"a": {"tools": ["look", "refund", "ask_user", "remember"]}, "b": {}}, *edges, tools=tools)


def refunding():
    return [say("", call("look"), call("refund", amount=50)), say("Done.")]


async def test_tools_beside_a_handoff_run_and_the_next_agent_sees_their_results():
    run = await play(shop(None, "a > b"), [say("", call("transfer_to_b"), call("look")), say("Done.")])
    assert run.result == ("completed", "answered", "a b")
    assert "Order 7" in run.shown("b")


async def test_arguments_are_checked_before_anyone_is_asked():
    run = await play(shop(approval=True), [say("", call("refund", amount="lots")), say("Sorry.")])
    assert (run.summary.status, run.world.toolbox.calls) == ("completed", [])
    assert "amount: 'lots' is not of type 'number'" in run.shown("a")


@pytest.mark.parametrize(("fault", "told"), [(ToolError("It timed out."), "It timed out."), (KeyError(), "KeyError")])
async def test_a_tools_error_goes_back_to_the_model(fault, told):
    async def look():
        raise fault

    run = await play(shop(), [say("", call("look")), say("Sorry.")], toolbox=FixedToolbox({"look": look}))
    assert run.summary.status == "completed"
    assert told in run.shown("a")


async def test_approval_waits_and_what_already_ran_does_not_run_again():
    run = await play(shop(approval=True), refunding())
    assert run.summary.status == "waiting"
    assert run.summary.pending[0].items() >= {"node": "a", "kind": "approval", "arguments": {"amount": 50}}.items()
    await run.drive(Answered(id="q1", approve=True), Answered(id="q1", approve=False))
    assert run.summary.status == "completed"
    assert run.world.toolbox.calls == [("look", {}), ("refund", {"amount": 50})]


async def test_changed_arguments_are_used_and_the_model_is_told():
    run = await (await play(shop(approval=True), refunding())).answer(approve=True, arguments={"amount": 20})
    assert run.world.toolbox.calls[-1] == ("refund", {"amount": 20})
    assert 'changed the arguments to {"amount":20}' in run.shown("a")


async def test_a_refusal_reaches_the_model_with_its_reason():
    run = await (await play(shop(approval=True), refunding())).answer(approve=False, reason="Too much.")
    assert run.world.toolbox.calls == [("look", {})]
    assert "Too much." in run.shown("a")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answered(id="q1", text="yes"), "needs `approve`"),
        (Answered(id="q1", approve=True, arguments={}), "'amount' is a required property"),
        (Answered(id="q2", approve=True), "never asked"),
    ],
)
async def test_an_answer_that_does_not_fit_is_refused_and_the_run_still_waits(answer, cause):
    run = await play(shop(approval=True), refunding())
    with pytest.raises(ValueError, match=cause):
        answers.check(run.state, answer)
    assert (await run.drive(answer)).summary.status == "waiting"


async def test_ask_user():
    run = await play(shop(), [say("", call("ask_user", question="Which order?")), say("Thanks.")])
    assert run.summary.pending[0]["prompt"] == "Which order?"
    await run.answer(text="Number 7")
    assert "Number 7" in run.shown("a")


@in_simulated_time
async def test_a_human_step_routes_on_its_choice_and_waiting_takes_no_time():
    nodes = {"a": {}, "person": {"kind": "human", "prompt": "Is “{last}” good?", "choices": ["Yes", "No"]}, "b": {}}
    document = team(nodes, "a - person", {"from": "person", "to": "b", "kind": "flow", "if": {"equals": "yes"}})
    run = await play(document | {"limits": {"execution_timeout": 0.5}}, [say("Draft"), say("Sent.")])
    assert run.summary.pending[0]["prompt"] == "Is “Draft” good?"
    with pytest.raises(ValueError, match="one of: Yes, No"):
        answers.check(run.state, Answered(id="q1", text="Maybe"))
    await asyncio.sleep(0.6)
    assert (await run.answer(text=" YES")).result == ("completed", "answered", "a person b")


async def test_a_tool_step_gets_the_previous_output():
    nodes = {"a": {}, "pay": {"kind": "tool", "tool": "refund", "arguments": {"amount": "{last}"}}, "b": {}}
    run = await play(shop(nodes, "a - pay", "pay - b"), [say("12"), say("Done.")])
    assert run.world.toolbox.calls == [("refund", {"amount": 12})]
    assert "Refunded 12" in run.shown("b")


async def test_a_failing_tool_step_fails_the_run():
    run = await play(shop({"pay": {"kind": "tool", "tool": "refund", "arguments": {"amount": "{task}"}}}), [])
    assert run.result == ("failed", "tool_error", "pay")


async def crash_in_refund(**keys):
    async def refund(amount):
        toolbox.behaviour.clear()
        called.set()
        await never()

    toolbox, called = FixedToolbox({"refund": refund}), asyncio.Event()
    run = Played(shop(**keys), refunding(), toolbox=toolbox)
    driving = asyncio.create_task(run.drive())
    await run.until("tool_started", 2)
    await called.wait()
    driving.cancel()
    await asyncio.gather(driving, return_exceptions=True)
    return await run.drive()


async def test_a_repeatable_tool_runs_again_after_a_crash():
    run = await crash_in_refund(repeatable=True)
    assert (run.summary.status, len(run.world.toolbox.calls)) == ("completed", 3)


@pytest.mark.parametrize(("approve", "calls"), [(True, 3), (False, 2)])
async def test_any_other_tool_runs_again_only_if_the_person_says_so(approve, calls):
    run = await crash_in_refund()
    assert run.summary.pending[0]["kind"] == "rerun"
    await run.answer(approve=approve)
    assert (run.summary.status, len(run.world.toolbox.calls)) == ("completed", calls)


async def test_what_is_remembered_is_shown_to_every_agent():
    replies = [say("", call("remember", key="diet", value="vegan", scope="user"), to="b"), say("Done.")]
    run = await play(shop(None, "a > b"), replies, memory={"thread": {"city": "Oslo"}})
    assert run.state.memory == {"thread": {"city": "Oslo"}, "user": {"diet": "vegan"}}
    assert "- diet: vegan" in run.shown("b")
    assert "- city: Oslo" in run.shown("b")


class Strict(Hooks):
    def __init__(self):
        self.seen = []

    def on_event(self, run_id, event):
        self.seen.append(event.seq)

    def refuse_tool(self, node, tool, arguments):
        return "Over the limit." if arguments.get("amount", 0) > 100 else None

    def refuse_handoff(self, source, target, message):
        return "b is off duty."


async def test_hooks_see_each_event_and_may_refuse():
    replies = [say("", call("refund", amount=500), to="b"), say("Sorry.")]
    run = await play(shop(None, "a > b"), replies, hooks=Strict())
    assert (run.result, run.notices) == (("completed", "answered", "a"), ["refused", "refused"])
    assert run.world.hooks.seen == list(range(1, len(run.log) + 1))


async def test_a_person_cannot_change_arguments_past_a_hook():
    run = await play(shop(approval=True), refunding(), hooks=Strict())
    await run.answer(approve=True, arguments={"amount": 500})
    assert run.world.toolbox.calls == [("look", {})]


async def test_an_answer_is_acted_on_while_another_branch_is_at_work():
    async def after_the_answer():
        await run.until("answered")
        return say("B.")

    document = team({"a": {}, "b": {}, "person": {"kind": "human"}}, "a - b", "a - person")
    run = Played(document, [say("A."), after_the_answer])
    driving = asyncio.create_task(run.drive())
    await run.until("asked")
    run.world.orders.put_nowait(Answered(id="q1", text="Fine."))
    assert (await driving).result == ("completed", "answered", "a b person")
