"""Generated teams, and a model whose reply depends only on what it is shown."""

import asyncio
import random
from collections import Counter

import pytest

from swarmstudio.engine import forks
from swarmstudio.engine.ports import AssistantMessage, ModelError, ToolMessage, UserMessage
from tests.engine.script import FixedToolbox, Played, call, say

TOOLS = {
    "look": {"kind": "fixed", "reply": "yes", "repeatable": True},
    "book": {"kind": "fixed", "reply": "no", "repeatable": True, "approval": True},
}
CONDITIONS = [None, None, None, {"contains": "yes"}, {"contains": "no"}, "otherwise"]


def generate_team(dice, depth=0):
    nodes = {f"n{number}": generate_node(dice, depth) for number in range(dice.randint(2, 5))}
    edges = []
    for source, node in nodes.items():
        for target in dice.sample([name for name in nodes if name != source], dice.randint(1, min(2, len(nodes) - 1))):
            kind = dice.choice(["handoff", "delegate", "flow"]) if node["kind"] == "agent" else "flow"
            condition = dice.choice(CONDITIONS) if kind == "flow" else None
            to = "END" if kind == "flow" and dice.random() < 0.3 else target
            edges.append({"from": source, "to": to, "kind": kind, "if": condition})
    limits = {
        "max_iterations": dice.randint(2, 9 - 4 * depth),
        "max_handoffs": dice.randint(1, 5),
        "max_model_calls": 3,
        "repetitive_handoff_detection_window": dice.choice([0, 3]),
        "repetitive_handoff_min_unique_agents": 3,
    }
    keys = {"handoffs": dice.choice(["drawn", "any"]), "stop_phrase": dice.choice(["", "STOP"])}
    return {"nodes": nodes, "edges": edges, "limits": limits, "output": dice.choice(["last", "document"]), **keys}


def generate_node(dice, depth):
    kind = dice.choices(["agent", "tool", "human", "team"], [8, 1, 1, 0 if depth else 2])[0]
    if kind == "team":
        keys = generate_team(dice, depth + 1)
    else:
        agent = {"tools": ["look", "book", "ask_user"]}
        keys = {"agent": agent, "tool": {"tool": dice.choice(list(TOOLS))}, "human": {}}[kind]
    return {"kind": kind, "join": dice.random() < 0.25, **keys}


def behave(prompt):
    assert_strict_servers_take(prompt.messages)
    dice = random.Random(f"{prompt.node} {sum(message.text.count('[Turn') + 1 for message in prompt.messages)}")
    if dice.random() < 0.03:
        return ModelError("Down.")
    names = [offer.name for offer in prompt.offers] + ["ghost"]
    arguments = {"message": "Go.", "task": "Do it.", "question": "Sure?"}
    calls = [call(dice.choice(names), **arguments) for _ in range(dice.choice([0, 0, 1, 1, 2]))]
    return say(dice.choice(["yes", "yes", "no", "no", "", "yes STOP"]), *calls)


def assert_strict_servers_take(messages):
    assert isinstance(messages[0], UserMessage)
    assert not isinstance(messages[-1], AssistantMessage)
    unanswered = []
    for before, message in zip([None, *messages], messages, strict=False):
        if isinstance(message, ToolMessage):
            assert message.call_id == unanswered.pop(0)
            continue
        assert not unanswered
        if isinstance(message, UserMessage):
            assert before is None or isinstance(before, AssistantMessage)
        else:
            unanswered = [made.id for made in message.calls]
    assert not unanswered


class InTurnOrder:
    """Lets calls return one at a time, the earliest turn first, so that who is quicker is part of the script."""

    def __init__(self):
        self.waiting = []
        self.moves = 0

    async def wait(self):
        turn = int(asyncio.current_task().get_name().removeprefix("turn "))
        self.waiting.append(turn)
        self.moves += 1
        try:
            seen = None
            while seen != self.moves or turn != min(self.waiting):
                seen = self.moves
                for _ in range(20):
                    await asyncio.sleep(0)
        finally:
            self.waiting.remove(turn)
            self.moves += 1

    def before(self, act):
        async def later():
            await self.wait()
            return act()

        return later


async def finish(document, log=None):
    order = InTurnOrder()
    toolbox = FixedToolbox(
        {name: lambda name=name, **_: order.before(lambda: TOOLS[name]["reply"])() for name in TOOLS}
    )
    run = await Played(document, lambda prompt: order.before(lambda: behave(prompt)), log=log, toolbox=toolbox).drive()
    while run.summary.status == "waiting":
        await run.answer(text="yes", approve=True)
    return run


def generated(seed):
    return {"name": "Generated", "tools": TOOLS, **generate_team(random.Random(seed))}


@pytest.mark.parametrize("seeds", [range(start, start + 100) for start in range(0, 400, 100)])
async def test_every_run_ends_within_its_limits(seeds):
    reasons = set()
    for seed in seeds:
        run = await finish(generated(seed))
        state = run.state
        reasons.add(state.ended.reason)
        assert not (state.open_turns or state.open_scopes or state.arrivals or state.departures or state.pending), seed
        assert all(len(turn.steps) <= 3 for turn in state.turns), seed
        for scope in (scope for scope in state.scopes if scope.kind != "delegate"):
            limits = run.graph.levels[scope.level].limits
            own = [turn for turn in state.turns if state.team_scope(turn.scope) is scope]
            handoffs = [event for event in run.of("handoff") if state.turn(event.turn) in own]
            assert len(own) <= limits.max_iterations, seed
            assert len(handoffs) <= limits.max_handoffs, seed
    assert len(reasons) >= 5


@pytest.mark.parametrize("seed", range(60))
async def test_resuming_from_any_prefix_gives_the_same_result_and_repeats_no_stored_call(seed):
    whole = await finish(generated(seed))
    log = whole.log
    for length in range(1, len(log)):
        resumed = await finish(generated(seed), log[:length])
        assert resumed.summary == whole.summary, length
        assert len(resumed.of("model_replied")) == len(whole.of("model_replied")), length
        assert len(resumed.of("tool_finished")) == len(whole.of("tool_finished")), length
        stored = Counter(event.type for event in log[:length])
        assert len(resumed.model.prompts) <= len(whole.model.prompts) - stored["model_replied"], length
        assert len(resumed.world.toolbox.calls) <= len(whole.world.toolbox.calls) - stored_results(log[:length]), length


def stored_results(log):
    return sum(event.type == "tool_finished" and event.tool in TOOLS for event in log)


@pytest.mark.parametrize("seed", range(60))
async def test_a_fork_at_any_turn_ends_too(seed):
    source = await finish(generated(seed))
    for turn in source.state.turns:
        for change in ({}, {"redo": True}, {"next": "n0"}):
            log = forks.fork(source.graph, source.log, "source", forks.Change(turn=turn.number, **change))
            run = await finish(generated(seed), log)
            assert run.summary.node_history[: turn.number] == source.state.node_history[: turn.number]
            assert not (run.state.open_turns or run.state.open_scopes)
