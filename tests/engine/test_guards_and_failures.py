import pytest

from swarmstudio.engine import threads
from swarmstudio.engine.ports import ModelError, ToolError
from tests.engine.clock import in_simulated_time
from tests.engine.script import FixedToolbox, call, never, play, say, team

GUARD = {"node": "check", "pass_if": {"field": "ok", "equals": True}, "reply": "No: {last.why}"}
PASS, BLOCK = say('{"ok": true}'), say('{"ok": false, "why": "rude"}')
SORRY = {"kind": "reply", "text": "Sorry: {last}"}


def guarded(stage, **keys):
    return team(
        {"check": {"prompt": "Check <{last}>."}, "a": {}, "b": {}}, "a > b", **{f"{stage}_guards": [GUARD]}, **keys
    )


def way_out(source, target="sorry"):
    return {"from": source, "to": target, "kind": "flow", "if": "failed"}


def carried(run):
    return threads.carry_on(run.graph, run.graph, run.state)


async def test_an_input_guard_checks_the_message_and_leaves_the_active_agent():
    run = await play(guarded("input", handoffs="any"), [PASS, say("Hello.")], "Hi.", entry="b")
    assert run.result == ("completed", "answered", "b")
    check, b = run.model.prompts
    assert (check.system.startswith("Check <Hi.>."), check.offers) == (True, [])
    assert ([offer.target for offer in b.offers], run.shown("b")) == (["a"], "Hi.")
    assert run.summary.usage["model_calls"] == 2


async def test_a_blocked_message_reaches_no_agent_and_no_later_run():
    run = await play(guarded("input"), [BLOCK], "A secret.", entry="b")
    assert (run.result, run.summary.output) == (("completed", "blocked", ""), "No: rude")
    assert (carried(run).entry, run.summary.active_agent) == ("b", "b")
    assert "A secret." not in repr(carried(run))


ASKS = say("", call("ask_user", question="Which seat?"))


def asking(**keys):
    return team({"check": {"prompt": "Check <{last}>."}, "a": {"tools": ["ask_user"]}}, input_guards=[GUARD], **keys)


async def test_a_blocked_answer_to_ask_user_reaches_no_agent_and_the_person_is_asked_again():
    run = await play(asking(), [PASS, ASKS, BLOCK, PASS, say("Booked.")])

    await run.answer(text="A secret.")
    assert [asked["prompt"] for asked in run.summary.pending] == ["No: rude\n\nWhich seat?"]
    assert run.shown("check") == "A secret.\n\n[Now] The text is the answer to this question: Which seat?"

    await run.answer(text="4A")
    assert (run.result, run.model.prompts[-1].messages[-1].text) == (("completed", "answered", "a"), "4A")
    assert "A secret." not in run.shown("a") + repr(carried(run))


async def test_after_three_blocked_answers_the_agent_goes_on_without_one():
    run = await play(asking(), [PASS, ASKS, BLOCK, ModelError("Down."), BLOCK, say("Goodbye.")])
    for _ in range(3):
        await run.answer(text="A secret.")
    assert (run.summary.output, "blocked each of the user's answers" in run.shown("a")) == ("Goodbye.", True)
    assert "A secret." not in run.shown("a") + repr(carried(run))


async def test_an_answer_within_a_nested_team_passes_the_outer_guards_and_then_its_own():
    document = team({"check": {}, "inner": asking() | {"kind": "team"}}, input_guards=[GUARD])
    run = await play(document, [PASS, PASS, ASKS, PASS, PASS, say("Booked.")])
    await run.answer(text="4A")
    checked = [event.node for event in run.of("guard_started") if event.text == "4A"]
    assert (checked, run.summary.output) == (["check", "inner/check"], "Booked.")


@pytest.mark.parametrize("reply", [ModelError("Down."), say("Perhaps."), never])
async def test_a_guard_that_cannot_answer_blocks(reply):
    run = await play(guarded("input", limits={"node_timeout": 0.05}), [reply])
    assert (run.result, run.summary.output) == (("completed", "blocked", ""), "No: ")


@pytest.mark.parametrize(("said", "reason"), [("Draft.", "answered"), ("Draft. END", "stop_phrase")])
async def test_an_output_guard_passes_or_replaces_the_output(said, reason):
    document = guarded("output", stop_phrase="END")
    run = await play(document, [say(said), PASS])
    assert (run.result, run.summary.output, run.shown("check")) == (("completed", reason, "a"), "Draft.", "Draft.")
    run = await play(document, [say(said), BLOCK])
    assert (run.result, run.summary.output) == (("completed", "blocked", "a"), "No: rude")
    assert "Draft." not in repr(carried(run))


@pytest.mark.parametrize("nested", [False, True])
async def test_a_run_that_fails_gives_out_nothing_that_its_output_guard_has_not_passed(nested):
    document = team({"inner": guarded("output") | {"kind": "team"}}) if nested else guarded("output")
    run = await play(document, [say("Unchecked.", to="b"), ModelError("Down.")])
    assert (run.summary.status, run.summary.output) == ("failed", "")
    assert "Unchecked." not in repr(carried(run))


async def test_guards_run_in_order_and_may_be_tool_steps():
    nodes = {"a": {}, "scan": {"kind": "tool", "tool": "scan", "arguments": {"text": "{last}"}}, "check": {}}
    guards = [{"node": "scan", "pass_if": {"contains": "fine"}}, GUARD]
    document = team(nodes, tools={"scan": {"kind": "fixed", "reply": "{text}"}}, input_guards=guards)
    assert (await play(document, [PASS, say("Hi.")], "All fine.")).summary.output == "Hi."
    run = await play(document, [], "Bad.")
    assert (run.summary.reason, run.summary.output) == ("blocked", "Sorry, I cannot help with that.")


@pytest.mark.parametrize(
    ("replies", "why"),
    [([ModelError("Down.")], "Down."), ([never], "node_timeout"), ([say("", call("ghost"))] * 2, "max_model_calls")],
)
@in_simulated_time
async def test_a_failed_agent_takes_its_way_out(replies, why):
    limits = {"node_timeout": 0.2, "max_model_calls": 2}
    run = await play(team({"a": {}, "b": {}, "sorry": SORRY}, "a - b", way_out("a"), limits=limits), replies)
    assert run.result == ("completed", "answered", "a sorry")
    assert why in run.summary.output


async def test_a_way_out_is_not_taken_after_a_reply_or_a_limit_of_the_run():
    document = team({"a": {}, "b": {}, "sorry": SORRY}, "a > b", way_out("a"), limits={"max_total_tokens": 10})
    run = await play(document, [say("Fine.")])
    assert run.result == ("completed", "answered", "a")
    assert (await play(document, [say("", call("ghost"))])).result == ("failed", "max_total_tokens", "a")
    capped = await play(document, [ModelError("Past the monthly cap.", reason="max_cost")])
    assert capped.result == ("failed", "max_cost", "a")
    run = await play(document | {"limits": {}}, [say(to="b"), say("Mine.")])
    assert carried(run).entry == "b"


async def test_the_agent_after_a_failed_step_is_told_why():
    async def broken():
        raise ToolError("HTTP 503")

    nodes = {"step": {"kind": "tool", "tool": "t"}, "b": {"prompt": "Explain <{last}>."}}
    document = team(nodes, way_out("step", "b"), tools={"t": {"kind": "fixed"}})
    run = await play(document, [say("It is down.")], toolbox=FixedToolbox({"t": broken}))
    assert run.model.prompts[0].system.startswith("Explain <HTTP 503>.")
    assert "step failed: HTTP 503" in run.shown("b")


async def test_a_nested_team_fails_as_one_node():
    inner = team("x y", "x - y", "y - x", limits={"max_iterations": 2}) | {"kind": "team"}
    run = await play(team({"inner": inner, "sorry": SORRY}, way_out("inner")), lambda _: say("On."))
    assert run.result == ("completed", "answered", "inner/x inner/y sorry")
    assert "used all 2 of its turns" in run.summary.output
