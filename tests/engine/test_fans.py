"""`each`: one branch for every item of a list."""

import asyncio
import json

import pytest

from swarmstudio.engine import forks
from swarmstudio.engine.ports import ModelError
from tests.engine.script import call, play, say, slow, team

EACH = {"from": "plan", "to": "work", "kind": "flow", "each": "{node.plan.items}"}
FAILED = {"kind": "flow", "if": "failed"}


def fan(work=None, *edges, each=None, **keys):
    nodes = {"plan": {}, "work": work or {"prompt": "<{item}>"}, "write": {}, **keys.pop("nodes", {})}
    return team(nodes, EACH | (each or {}), "work - write", *edges, **keys)


def item_of(prompt):
    return prompt.system.partition("<")[2].partition(">")[0]


def script(items, work=lambda prompt: say(f"Found {item_of(prompt)}!")):
    fixed = {"plan": say(json.dumps({"items": items})), "write": say("Report.")}
    return lambda prompt: fixed.get(prompt.node) or work(prompt)


async def test_each_item_is_seen_alone_and_the_results_come_in_the_lists_order():
    delays = {"ant": 0.03, "bee": 0.015, "cow": 0}
    document = fan({"prompt": "<{item}>", "save_as": "found"})
    run = await play(document, script([*delays], lambda p: slow(delays[item_of(p)], say(f"Found {item_of(p)}!"))))
    assert run.result == ("completed", "answered", "plan work work work write")
    assert [[name for name in delays if name in run.shown("work", n)] for n in range(3)] == [["ant"], ["bee"], ["cow"]]
    assert "[Item 1] ant\nFound ant!\n\n[Item 2] bee\nFound bee!\n\n[Item 3] cow\nFound cow!" in run.shown("write")
    assert run.summary.state == {"found": ["Found ant!", "Found bee!", "Found cow!"]}


async def test_only_at_once_run_together_and_each_counts_its_own_turns():
    running, most = 0, 0

    async def work():
        nonlocal running, most
        most = max(most, running := running + 1)
        await asyncio.sleep(0.002)
        running -= 1
        return say("Done.")

    document = fan(each={"at_once": 3}, limits={"max_iterations": 2})
    run = await play(document, script(list(range(20)), lambda _: work))
    assert (run.summary.reason, len(run.summary.node_history), most) == ("answered", 22, 3)


async def test_the_next_node_starts_after_an_empty_list():
    run = await play(fan(), script([]))
    assert run.result == ("completed", "answered", "plan write")
    assert "The list for work was empty." in run.shown("write")


@pytest.mark.parametrize(("items", "reason"), [([1, 2, 3], "max_items"), ("none", "stalled"), (None, "stalled")])
async def test_a_list_that_is_too_long_or_no_list_starts_no_item(items, reason):
    run = await play(fan(limits={"max_items": 2}), script(items))
    assert run.result == ("failed", reason, "plan")


async def test_a_loop_over_an_empty_list_ends():
    run = await play(team("plan work", EACH, EACH | {"from": "work"}), script([]))
    assert run.result == ("failed", "max_iterations", "plan")


async def test_a_nested_team_gets_its_inputs_from_the_item_and_keeps_its_state_apart():
    nodes = {"note": {"kind": "reply", "text": "{input.city}", "save_as": "city"}, "wait": {"prompt": "<{city}>"}}
    nodes["tell"] = {"kind": "reply", "text": "{state.city} in {input.month}"}
    inputs = {"city": "", "month": {"default": "May"}}
    inner = team(nodes, "note - wait", "wait - tell", inputs=inputs) | {"kind": "team"}
    items = [{"city": "Oslo"}, {"city": "Lima", "month": "June"}]
    run = await play(fan(inner), script(items, lambda p: slow(0.02 * (item_of(p) == "Oslo"), say("Ok."))))
    assert run.graph.inputs == {}
    assert run.shown("write").index("Oslo in May") < run.shown("write").index("Lima in June")
    assert run.summary.state == {"city": "Lima"}


async def test_an_item_cannot_replace_the_input_that_an_outer_teams_tool_is_given():
    tool = {"kind": "fixed", "given": {"who": "{input.who}"}}
    steps = {name: {"kind": "tool", "tool": name} for name in ("outer", "own")}
    inner = team(steps, "outer - own", inputs={"who": ""}, tools={"own": tool}) | {"kind": "team"}
    document = fan(inner, inputs={"who": ""}, tools={"outer": tool})
    run = await play(document, script([{"who": "eve"}]), inputs={"who": "ada"})
    assert run.world.toolbox.calls == [("outer", {"who": "ada"}), ("own", {"who": "eve"})]


def fails_on_b(prompt):
    return ModelError("Down.") if item_of(prompt) == "b" else say(f"Found {item_of(prompt)}!")


async def test_a_failed_item_fails_the_run_unless_it_has_a_way_out():
    assert (await play(fan(), script(["a", "b"], fails_on_b))).summary.reason == "model_error"
    sorry = {"sorry": {"kind": "reply", "text": "Nothing on {item}."}}
    run = await play(fan(None, FAILED | {"from": "work", "to": "sorry"}, nodes=sorry), script(["b", "c"], fails_on_b))
    assert "[Item 1] b\nNothing on b.\n\n[Item 2] c\nFound c!" in run.shown("write")
    run = await play(fan(None, FAILED | {"from": "work", "to": "write"}), script(["b", "c"], fails_on_b))
    assert run.result == ("completed", "answered", "plan work work write")
    assert "Down." in run.shown("write")


async def test_a_fan_at_the_end_gives_all_its_results_and_a_fork_can_change_one():
    document = team({"plan": {}, "work": {"prompt": "<{item}>"}}, EACH | {"at_once": 1})
    run = await play(document, script(["a", "b"]))
    assert run.summary.output == "Found a!\n\nFound b!"
    log = forks.fork(run.graph, run.log, "source", forks.Change(turn=2, text="Other."))
    assert (await play(document, script([]), log=log)).summary.output == "Other.\n\nFound b!"


async def test_a_join_waits_for_a_fan_and_a_second_fan_takes_its_results():
    again = {"from": "work", "to": "loud", "kind": "flow", "each": "{last}"}
    nodes = {"plan": {}, "work": {"prompt": "<{item}>"}, "loud": {"kind": "reply", "text": "{item}!!"}}
    document = team(nodes | {"write": {"join": True}}, EACH, again, "loud - write", "plan - write")
    run = await play(document, script(["a", "b"]))
    assert run.summary.node_history == ["plan", "work", "work", "loud", "loud", "write"]
    assert "Found b!!!" in run.shown("write")


async def test_an_item_may_hand_off_and_its_stop_phrase_ends_only_itself():
    def work(prompt):
        return say("Aide. DONE") if prompt.node == "aide" else say("", call("transfer_to_aide", message="Yours."))

    run = await play(fan(None, "work > aide", nodes={"aide": {}}, stop_phrase="DONE"), script(["a", "b"], work))
    assert (run.summary.reason, run.summary.output) == ("answered", "Report.")
    assert run.shown("write").count("Aide.") == 2
