"""What the engine does with a match. `tests/routing` has how a match is made."""

from dataclasses import replace

import pytest

from swarmstudio.engine import forks, lint
from swarmstudio.engine.events import Exchange
from swarmstudio.engine.planner import examples
from swarmstudio.engine.ports import CannotMatch, Hooks, Match, ToolError
from tests.engine.script import FixedToolbox, Played, call, say, team

NEEDS_ID = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}


def desk(cards=None, front=None, **keys):
    nodes = {"front": {"examples": ["Hello"], **(front or {})}, "cards": {}, "travel": {}, "food": {}, "other": {}}
    edges = [{"from": "front", "to": name, "examples": [f"About {name}"]} for name in ("cards", "travel", "food")]
    edges[0] |= cards or {}
    return team(nodes | keys.pop("more", {}), *edges, "front > other", *keys.pop("edges", ()), **keys)


def matching(likeness, *ranking):
    async def match(routes, message):
        return Match(likeness, ranking, routes[ranking[0]][0])

    return match


CARDS = matching("clear", "cards", "travel", "food", "front")


async def broken(routes, message):
    raise CannotMatch("The encoder is down.")


async def play(document, replies, match=CARDS, **keys):
    run = Played(document, replies, **keys)
    run.world = replace(run.world, match=match)
    return await run.drive()


def offered(run, call=0):
    return [offer.target for offer in run.model.prompts[call].offers]


def deciders(run):
    return [handoff.by for handoff in run.of("handoff")]


async def test_a_clear_message_is_handed_off_with_no_model_call():
    run = await play(desk(), [say("Blocked it.")])
    assert (run.result, deciders(run)) == (("completed", "answered", "front cards"), ["examples"])
    assert [prompt.node for prompt in run.model.prompts] == ["cards"]
    assert (run.state.usage.model_calls, run.state.usage.input_tokens) == (1, 10)
    assert examples.nearest(run.graph, "front", run.of("examples_matched")[0]) == "About cards"
    assert "About cards" not in "".join(run.lines)


async def test_resuming_after_the_decision_needs_no_encoder():
    whole = await play(desk(), [say("Done.")])
    decided = whole.of("examples_matched")[0].seq
    for end in range(decided, whole.of("model_called")[0].seq):
        run = await play(desk(), [say("Done.")], broken, log=whole.log[:end])
        assert (run.result, deciders(run)) == (whole.result, ["examples"])


async def test_the_agents_own_message_is_answered_with_no_handoff_on_offer():
    run = await play(desk(), [say("Hi!")], matching("clear", "front", "cards"))
    assert (run.summary.output, offered(run)) == ("Hi!", [])


async def test_an_unsure_message_goes_to_the_model_with_the_likeliest_edges_and_those_without_examples():
    replies = [say(to="travel"), say(to="food"), say("Done.")]
    run = await play(desk(), replies, matching("unsure", "food", "cards", "travel", "front"))
    assert offered(run) == ["cards", "food", "other"]
    assert run.shown("front", 0).endswith("[Now] Messages like this one usually go to food.")
    assert offered(run, 1) == ["cards", "travel", "food", "other"]
    assert deciders(run) == ["model"]


@pytest.mark.parametrize("match", [matching("unlike", "food", "cards", "travel", "front"), broken])
async def test_a_stray_or_a_broken_encoder_leaves_every_choice_to_the_model(match):
    run = await play(desk(), [say(to="travel"), say("Done.")], match)
    assert (offered(run), deciders(run)) == (["cards", "travel", "food", "other"], ["model"])


@pytest.mark.parametrize("thread", [{"history": [Exchange(task="Hi", reply="Which?")]}, {"entry": "front"}])
async def test_a_later_message_is_not_compared(thread):
    run = await play(desk(), [say("That one, then.")], **thread)
    assert (run.summary.node_history, run.of("examples_matched")) == (["front"], [])


async def test_an_agent_that_gets_the_message_back_is_not_routed_again():
    run = await play(desk(edges=["cards > front"]), [say(to="front"), say("I will take it.")])
    assert (run.summary.node_history, deciders(run)) == (["front", "cards", "front"], ["examples", "model"])


async def test_a_second_desk_routes_by_its_own_examples_but_never_back():
    async def match(routes, message):
        return Match("clear", (next(iter(routes)),), "")

    on = [{"from": "cards", "to": "food", "examples": ["x"]}, {"from": "food", "to": "front", "examples": ["x"]}]
    run = await play(desk(edges=on), [say("Mine.")], match)
    assert (run.summary.node_history, deciders(run)) == (["front", "cards", "food"], ["examples", "examples"])


async def test_an_input_guard_comes_first():
    guards = [{"node": "guard", "pass_if": {"contains": "fine"}}]
    run = await play(desk(more={"guard": {}}, input_guards=guards), [say("No.")])
    assert (run.summary.reason, run.of("examples_matched")) == ("blocked", [])


async def test_a_closed_edge_is_not_taken_and_neither_is_the_next_best():
    run = await play(desk({"if": {"value": "{state.known}", "equals": True}}, state={"known": False}), [say("Who?")])
    assert (run.summary.node_history, offered(run)) == (["front"], ["travel", "food", "other"])


@pytest.mark.parametrize("cards", [{"context": NEEDS_ID}, {"run": "look"}])
async def test_an_edge_with_required_fields_goes_to_the_model(cards):
    document = desk(cards, tools={"look": {"kind": "fixed", "parameters": NEEDS_ID}})
    run = await play(document, [say("", call("transfer_to_cards", message="", id="7")), say("Done.")])
    assert (offered(run), deciders(run)) == (["cards"], ["model"])


async def test_the_edges_tool_runs_once_it_is_approved():
    run = await play(desk({"run": "look"}, tools={"look": {"kind": "fixed", "approval": True}}), [say("Done.")])
    assert (run.summary.status, run.world.toolbox.calls) == ("waiting", [])
    await run.answer(approve=True)
    assert (run.world.toolbox.calls, deciders(run)) == ([("look", {})], ["examples"])


async def test_when_the_edges_tool_fails_the_model_is_told_and_decides():
    async def look():
        raise ToolError("No such card.")

    document = desk({"run": "look"}, tools={"look": {"kind": "fixed"}}, limits={"max_model_calls": 1})
    run = await play(document, [say(to="other"), say("Done.")], toolbox=FixedToolbox({"look": look}))
    assert "No such card." in run.shown("front")
    assert (run.summary.node_history, deciders(run)) == (["front", "other"], ["model"])


async def test_limits_and_hooks_hold():
    class NoCards(Hooks):
        def refuse_handoff(self, source, target, message):
            return "Cards is closed." if target == "cards" else None

    assert (await play(desk(limits={"max_handoffs": 0}), [])).result == ("failed", "max_handoffs", "front")
    run = await play(desk(), [say("Sorry.")], hooks=NoCards())
    assert (run.summary.node_history, run.of("examples_matched")[0].problem) == (["front"], "Refused: Cards is closed.")


async def test_a_fork_can_change_the_route_or_the_message():
    source = await play(desk(), [say("Done.")])
    moved = forks.fork(source.graph, source.log, "run", forks.Change(turn=1, next="food"))
    assert (await play(desk(), [say("Yum.")], broken, log=moved)).summary.node_history == ["front", "food"]
    told = forks.fork(source.graph, source.log, "run", forks.Change(turn=1, message="Be quick."))
    run = await play(desk(), [say("Done.")], broken, log=told)
    assert ("Be quick." in run.shown("cards"), deciders(run)) == (True, ["examples"])


@pytest.mark.parametrize(
    ("document", "has_encoder", "codes"),
    [
        (desk(), True, []),
        (desk(), False, ["missing_encoder"]),
        (desk({"examples": ["hello "]}), True, ["example_twice"]),
        (desk({"kind": "delegate"}), True, ["unused_key"]),
        (desk(front={"must_hand_off": True}), True, ["unused_key"]),
    ],
)
def test_the_checks_find_examples_that_cannot_work(document, has_encoder, codes):
    found = lint.check(document, lint.Setup(encoder=has_encoder))
    assert [problem.code for problem in found if "examples" in problem.place or "encoder" in problem.code] == codes
