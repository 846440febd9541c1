import asyncio

import pytest

from swarmstudio.engine.ports import ModelError
from tests.engine.clock import in_simulated_time
from tests.engine.script import call, never, play, say, slow, team


def nested(document, **keys):
    return {"kind": "team", "nodes": document["nodes"], "edges": document["edges"], **keys}


def flow(source, target, condition):
    return {"from": source, "to": target, "kind": "flow", "if": condition}


def ask(name, task="Do your part."):
    return call(f"ask_{name}", task=task)


def named(prompt):
    return say(f"Text of {prompt.node}.")


async def test_a_handoff_costs_one_model_call_and_one_commit():
    run = await play(team("a b c", handoffs="any"), [say("1", to="b"), say("2", to="c"), say("3")])
    assert run.result == ("completed", "answered", "a b c")
    assert (run.summary.usage["model_calls"], run.commits) == (3, 4)


async def test_supervisor_asking_in_turn():
    replies = [say("", ask("a")), say("A."), say("", ask("b")), say("B."), say("Both.")]
    run = await play(team("boss a b", "boss ? a", "boss ? b"), replies)
    assert run.result == ("completed", "answered", "boss a boss b boss")
    assert [message.text for message in run.model.prompts[-1].messages] == ["The task.", "", "A.", "", "B."]
    assert run.shown("b") == "Do your part."


async def test_delegates_of_one_reply_overlap_and_are_listed_in_call_order():
    both = asyncio.Barrier(2)

    async def meet():
        await both.wait()
        return say("Met.")

    replies = {"boss": [say("", ask("b"), ask("a")), say("Done.")], "a": [meet], "b": [meet]}
    run = await play(team("boss a b", "boss ? a", "boss ? b"), replies)
    assert run.result == ("completed", "answered", "boss b a boss")


async def test_a_delegate_may_hand_off_and_its_caller_gets_only_the_final_reply():
    replies = [say("", ask("a")), say("Scratch.", to="b"), say("Final."), say("Done.")]
    run = await play(team("boss a b", "boss ? a", "a > b"), replies)
    assert run.result == ("completed", "answered", "boss a b boss")
    assert "Final." in run.shown("boss")
    assert "Scratch." not in run.shown("boss")


async def test_a_failed_delegate_tells_its_caller_why():
    run = await play(team("boss a", "boss ? a"), [say("", ask("a")), ModelError("No such model."), say("Sorry.")])
    assert run.result == ("completed", "answered", "boss a boss")
    assert "No such model." in run.shown("boss")


async def test_a_flow_edge_back_to_the_caller_does_not_start_it_twice():
    run = await play(team("boss a", "boss ? a", "a - boss"), [say("", ask("a")), say("A."), say("Done.")])
    assert run.result == ("completed", "answered", "boss a boss")


async def test_the_teams_limit_inside_a_delegate_ends_the_run():
    document = team("boss a b", "boss ? a", "a > b", limits={"max_iterations": 2})
    assert (await play(document, [say("", ask("a")), say(to="b")])).result == ("failed", "max_iterations", "boss a")


async def test_a_nested_team_counts_its_own_turns_afresh_at_each_call():
    inner = nested(team("x y", "x - y"), limits={"max_iterations": 2})
    document = team({"boss": {}, "content": inner}, "boss ? content", limits={"max_iterations": 3})
    boss = [say("", ask("content")), say("", ask("content")), say("Done.")]
    run = await play(document, lambda prompt: boss.pop(0) if prompt.node == "boss" else named(prompt))
    assert run.result == ("completed", "answered", "boss content/x content/y boss content/x content/y boss")


async def test_a_nested_stop_phrase_ends_only_that_team():
    inner = nested(team("x y", "x - y", "y - x"), stop_phrase="DONE")
    run = await play(team({"inner": inner, "after": {}}, "inner - after"), [say("One."), say("Two. DONE"), say("End.")])
    assert run.result == ("completed", "answered", "inner/x inner/y after")
    assert "One." in run.shown("after")
    assert "DONE" not in run.shown("after")


async def test_a_loop_of_nested_teams_is_bounded():
    document = team({"p": nested(team("x")), "q": nested(team("x"))}, "p - q", "q - p", limits={"max_iterations": 3})
    assert (await play(document, named)).result == ("failed", "max_iterations", "p/x q/x p/x")


async def test_a_nested_team_keeps_its_place_in_edge_order():
    run = await play(team({"a": {}, "t": nested(team("x")), "b": {}}, "a - t", "a - b"), named)
    assert run.summary.node_history == ["a", "t/x", "b"]


async def test_a_nested_team_inherits_model_settings_tools_and_inputs():
    inner = nested(team({"x": {"prompt": "On {topic}, {other}.", "tools": ["look"]}}), settings={"max_tokens": 5})
    document = team({"t": inner}, model="m/outer", settings={"temperature": 0.2}, tools={"look": {"kind": "fixed"}})
    run = await play(document, named, inputs={"topic": "bees"})
    prompt = run.model.prompts[0]
    assert prompt.system.startswith("On bees, {other}.")
    assert (prompt.settings.temperature, prompt.settings.max_tokens) == (0.2, 5)
    assert (run.of("model_called")[0].model, prompt.offers[0].name) == ("m/outer", "look")


@pytest.mark.parametrize(
    ("reply", "output"),
    [
        ("Hi. TERMINATE", "Hi."),
        ("Hi.\n\n**TERMINATE**.\n", "Hi."),
        ("**Hi** TERMINATE", "**Hi**"),
        ("好TERMINATE。", "好"),
    ],
)
async def test_group_chat_ends_at_the_stop_phrase(reply, output):
    document = team({"boss": {"must_hand_off": True}, "a": {}}, "boss > a", "a - boss", stop_phrase="TERMINATE")
    replies = [say("Over to a.", to="a"), say("TERMINATE is not DETERMINATE"), say(to="a"), say(reply)]
    run = await play(document, replies)
    assert run.result == ("completed", "stop_phrase", "boss a boss a")
    assert run.summary.output == output


async def test_a_bare_stop_phrase_leaves_the_last_real_reply_as_the_output():
    document = team({"boss": {"must_hand_off": True}, "a": {}}, "boss > a", "a - boss", stop_phrase="TERMINATE")
    run = await play(document, [say(to="a"), say("42"), say("Over to a.", to="a"), say("TERMINATE")])
    assert run.summary.output == "42"


async def test_a_branch_does_not_see_its_sibling_but_the_join_sees_both():
    nodes = {"a": {}, "b": {}, "c": {}, "c2": {}, "end": {"join": True}}
    run = await play(team(nodes, "a - b", "a - c", "c - c2", "b - end", "c2 - end"), named)
    assert run.result == ("completed", "answered", "a b c c2 end")
    assert "Text of b." not in run.shown("c2")
    assert all(f"Text of {node}." in run.shown("end") for node in ("a", "b", "c", "c2"))


async def test_without_a_join_each_branch_starts_the_node():
    run = await play(team("a b c end", "a - b", "a - c", "b - end", "c - end"), named)
    assert run.summary.node_history == ["a", "b", "c", "end", "end"]


@in_simulated_time
async def test_a_join_does_not_wait_for_a_branch_that_went_elsewhere():
    nodes = {"a": {}, "b": {}, "c": {}, "other": {}, "end": {"join": True}}
    edges = "a - b", "a - c", "b - end", flow("c", "end", {"contains": "nothing"}), flow("c", "other", "otherwise")
    replies = {"a": [say("A")], "b": [say("B")], "c": [slow(0.02, say("C"))], "other": [say("O")], "end": [say("E")]}
    assert (await play(team(nodes, *edges), replies)).result == ("completed", "answered", "a b c other end")


async def test_two_joins_in_a_loop_start_once_each_pass():
    nodes = {"a": {}, "b": {}, "c": {}, "d": {}, "last": {"join": True}, "first": {"join": True}}
    edges = "a - b", "a - c", "a - d", "b - last", "c - first", "d - first", "first - last"
    document = team(nodes, *edges, flow("last", "a", {"equals": "again"}), flow("last", "END", "otherwise"))
    verdicts = [say(" Again\n"), say("Fine.")]
    run = await play(document, lambda prompt: verdicts.pop(0) if prompt.node == "last" else named(prompt))
    assert run.result == ("completed", "answered", "a b c d first last a b c d first last")
    assert run.state.exits == [("last", "END")]


@in_simulated_time
async def test_a_failing_branch_leaves_nothing_running():
    before = asyncio.all_tasks()
    replies = {"a": [say("A")], "b": [never], "c": [slow(0.01, ModelError("Down."))]}
    run = await play(team("a b c", "a - b", "a - c"), replies)
    await asyncio.sleep(0)
    assert run.result == ("failed", "model_error", "a b c")
    assert [turn.outcome for turn in run.state.turns] == ["reply", "stopped", "failed"]
    assert asyncio.all_tasks() == before


@pytest.mark.parametrize(
    ("condition", "reply", "holds"),
    [
        ({"contains": "yes"}, "Oh YES!", True),
        ({"equals": "yes"}, "yes and no", False),
        ({"equals": 4}, "4", True),
        ({"field": "ok", "equals": True}, '```json\n{"ok": true}\n```', True),
        ({"field": "ok", "equals": True}, '{"ok": 1}', False),
        ({"field": "a.b", "equals": "X"}, '{"a": {"b": "x"}}', True),
        ({"field": "ok", "equals": None}, "{}", False),
        ({"field": "ok", "equals": True}, "ok", False),
        ({"field": "ok", "equals": True}, "[7]", False),
    ],
)
async def test_a_run_whose_conditions_all_fail_is_stalled(condition, reply, holds):
    run = await play(team("a b", flow("a", "b", condition)), [say(reply), say("B")])
    assert run.result == (("completed", "answered", "a b") if holds else ("failed", "stalled", "a"))


async def test_sees_limits_what_is_shown_but_never_hides_the_handoff():
    nodes = {"a": {}, "ab": {}, "c": {"sees": ["a"], "task": "Sum up {topic}.", "expected_output": "A line."}}
    replies = [say("From a."), say("From ab.", to="c", message="Be brief."), say("C")]
    shown = (await play(team(nodes, "a - ab", "ab > c"), replies, inputs={"topic": "bees"})).shown("c")
    assert all(text in shown for text in ("The task.", "From a.", "Be brief.", "Sum up bees.", "A line."))
    assert "From ab." not in shown


async def test_a_reply_is_held_to_its_output_schema():
    schema = {"type": "object", "required": ["ok"]}
    run = await play(team({"a": {"output_schema": schema}}), [say("Sure."), say("{}"), say('```json\n{"ok": 1}\n```')])
    assert (run.summary.output, run.notices) == ('{"ok": 1}', ["output_schema", "output_schema", "repair"])


async def test_handoff_context_is_filled_in_and_shown_to_later_agents():
    edge = {"from": "a", "to": "b", "context": {"properties": {"order": {"type": "integer"}}, "required": ["order"]}}
    replies = [say(to="b"), say("", call("transfer_to_b", message="Go.", order=7)), say(to="c"), say("Done.")]
    run = await play(team("a b c", edge, "b > c"), replies)
    assert run.of("handoff")[0].context == {"order": 7}
    assert '{"order":7}' in run.shown("c")


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("last", "Third."),
        ({"node": "b"}, ""),
        ({"node": "a"}, "Third."),
        ("document", "# Team\n\n## a\n\nFirst.\n\nThird.\n\n## b\n\nOnly a message.\n"),
    ],
)
async def test_output(output, expected):
    replies = [say("First.", to="b"), say(to="a", message="Only a message."), say("Third.")]
    assert (await play(team("a b", handoffs="any", output=output), replies)).summary.output == expected


async def test_sees_reaches_across_delegations_but_not_to_a_sibling():
    nodes = {"boss": {}, "a": {}, "b": {"sees": ["a", "boss", "c"]}, "c": {}, "last": {"sees": ["a"]}}
    replies = {name: [say(f"From {name}.")] for name in nodes}
    replies["boss"] = [say("", ask("a")), say("", ask("c", "Task for c."), ask("b")), say("From boss.")]
    run = await play(team(nodes, "boss ? a", "boss ? b", "boss ? c", "boss - last"), replies)
    assert "[Turn 2] a:\nFrom a." in run.shown("b")
    assert "for c." not in run.shown("b") and "From c." not in run.shown("b")
    assert run.shown("last") == "The task.\n\n[Turn 2] a:\nFrom a.\n\n[Now] It is your turn, last."


async def test_a_nested_member_sees_a_node_of_the_outer_team():
    inner = nested(team({"writer": {"sees": ["a"]}}))
    run = await play(team({"a": {}, "b": {}, "in": inner}, "a - b", "b - in"), [say("One."), say("Two."), say("3")])
    assert "One." in run.shown("in/writer") and "Two." not in run.shown("in/writer")


@pytest.mark.parametrize(("prompt", "forced"), [("Pick a speaker.", True), ("Say STOP when it is settled.", False)])
async def test_a_router_that_is_told_the_stop_phrase_is_free_to_say_it(prompt, forced):
    nodes = {"manager": {"must_hand_off": True, "prompt": prompt}, "a": {}}
    run = await play(
        team(nodes, "manager > a", "a - manager", stop_phrase="STOP"), [say(to="a"), say("Hi."), say("STOP")]
    )
    assert (run.model.prompts[0].must_call, run.summary.output) == (forced, "Hi.")


async def test_the_stop_phrase_does_not_excuse_a_reply_from_its_schema():
    document = team({"a": {"output_schema": {"type": "object"}}}, stop_phrase="STOP")
    run = await play(document, [say("Fine. STOP"), say("```json\n{}\n``` STOP")])
    assert (run.result, run.summary.output) == (("completed", "stop_phrase", "a"), "{}")


async def test_a_step_gets_the_task_with_its_inputs_filled_in():
    document = team({"person": {"kind": "human", "prompt": "{task}"}}, inputs={"topic": ""})
    run = await play(document, [], "About {topic}.", inputs={"topic": "bees"})
    assert run.summary.pending[0]["prompt"] == "About bees."


async def test_joins_that_stand_side_by_side_in_a_loop_still_overlap():
    async def meet():
        await both.wait()
        return say("Met.")

    def reply(prompt):
        return meet if prompt.node in ("left", "right") else say("again" if len(prompt.node_history) < 7 else "done")

    both = asyncio.Barrier(2)
    nodes = {"s": {}, "a": {}, "b": {}} | {name: {"join": True} for name in ("left", "right", "last")}
    edges = ["s - a", "s - b", "a - left", "b - right", "left - last", "right - last"]
    loop = [flow("last", "s", {"contains": "again"}), flow("last", "END", "otherwise")]
    run = await asyncio.wait_for(play(team(nodes, *edges, *loop), reply), 10)
    assert run.result == ("completed", "answered", "s a b left right last s a b left right last")
