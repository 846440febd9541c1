"""Generated teams, and a model whose reply depends only on what it is shown."""

import asyncio
import random
from collections import Counter

import pytest

from swarmstudio.engine import forks
from swarmstudio.engine.ports import AssistantMessage, ModelError, ToolMessage, UserMessage
from swarmstudio.engine.state import fold
from tests.engine.script import FixedToolbox, Played, call, say

TOOLS = {
    "look": {"kind": "fixed", "reply": "yes", "repeatable": True},
    "book": {"kind": "fixed", "reply": "no", "repeatable": True, "approval": True},
    "keep": {"kind": "fixed", "reply": '{"n": 3, "list": [1, 2]}', "repeatable": True, "save_as": "kept"},
    "use": {"kind": "fixed", "reply": "yes", "repeatable": True, "given": {"n": "{state.kept.n}", "who": "{who}"}},
}
ON_VALUES = [
    {"value": "{state.kept.n}", "above": 2},
    {"value": "{state.said}", "one_of": ["yes", "maybe"]},
    {"value": "{node.n0}", "contains": "no"},
]
CONDITIONS = [None, None, None, None, {"contains": "yes"}, {"contains": "no"}, "otherwise", *ON_VALUES[:2]]
LISTS = [[], ["a"], ["a", {"topic": "b"}], ["a", "b"], "{state.list}", "{state.kept.list}", [1, 2, 3, 4]]
MAX_ITEMS = 3


def generate_edge(dice, source, target, kind):
    edge = {"from": source, "to": target, "kind": kind}
    if kind != "flow":
        run = dice.choice([None, None, *TOOLS]) if kind == "handoff" else None
        return edge | {"if": dice.choice([None, None, None, None, *ON_VALUES]), "run": run}
    if dice.random() < 0.3:
        edge["to"] = "END"
    elif dice.random() < 0.3:
        edge |= {"each": dice.choice(LISTS), "at_once": dice.randint(1, 2)}
    return edge | {"if": dice.choice(CONDITIONS)}


def add_guards(dice, team):
    for stage in ("input_guards", "output_guards"):
        if dice.random() < 0.2:
            team["nodes"][stage] = dice.choice([{"kind": "agent"}, {"kind": "tool", "tool": dice.choice(list(TOOLS))}])
            team[stage] = [
                {"node": stage, "pass_if": {"one_of": ["yes", dice.choice(["no", "?"])]}, "reply": "Blocked."}
            ]
    return team


def generate_team(dice, depth=0):
    nodes = {f"n{number}": generate_node(dice, depth) for number in range(dice.randint(2, 5))}
    edges = []
    for source, node in nodes.items():
        for target in dice.sample([name for name in nodes if name != source], dice.randint(1, min(2, len(nodes) - 1))):
            kind = dice.choice(["handoff", "delegate", "flow"]) if node["kind"] == "agent" else "flow"
            edges.append(generate_edge(dice, source, target, kind))
        if dice.random() < 0.4:
            edges.append({"from": source, "to": dice.choice([*nodes, "END"]), "kind": "flow", "if": "failed"})
    limits = {
        "max_iterations": dice.randint(2, 9 - 4 * depth),
        "max_handoffs": dice.randint(1, 5),
        "max_model_calls": 3,
        "max_items": MAX_ITEMS,
        "repetitive_handoff_detection_window": dice.choice([0, 3]),
        "repetitive_handoff_min_unique_agents": 3,
    }
    keys = {"handoffs": dice.choice(["drawn", "any"]), "stop_phrase": dice.choice(["", "STOP"])}
    keys["output"] = dice.choice(["last", "document", "conversation", {"node": "n1"}])
    return add_guards(dice, {"nodes": nodes, "edges": edges, "limits": limits, **keys})


def generate_node(dice, depth):
    kind = dice.choices(["agent", "tool", "human", "reply", "team"], [8, 1, 1, 1, 0 if depth else 2])[0]
    if kind == "team":
        keys = generate_team(dice, depth + 1)
    else:
        agent = {"tools": [*TOOLS, "ask_user"], "prompt": "{input.who} {state.kept.n} {node.n0} {item} {last}"}
        agent |= {"sees": ["n0", "n1"]} if dice.random() < 0.2 else {}
        step, reply = {"tool": dice.choice(list(TOOLS))}, {"text": "yes {last} {item.topic}"}
        keys = {"agent": agent, "tool": step, "human": {}, "reply": reply}[kind]
    return {"kind": kind, "join": dice.random() < 0.25, "save_as": dice.choice(["", "", "said"]), **keys}


def behave(prompt):
    assert_strict_servers_take(prompt.messages)
    dice = random.Random(f"{prompt.node} {sum(message.text.count('[Turn') + 1 for message in prompt.messages)}")
    if dice.random() < 0.03:
        return ModelError("Down.")
    names = [offer.name for offer in prompt.offers] + ["ghost"]
    arguments = {"message": "Go.", "task": "Do it.", "question": "Sure?", "n": 99}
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
    values = {"inputs": {"who": {"default": "Ada"}}, "state": {"list": ["x", "y"], "said": "maybe"}}
    return {"name": "Generated", "tools": TOOLS, **values, **generate_team(random.Random(seed))}


@pytest.mark.parametrize("seeds", [range(start, start + 100) for start in range(0, 400, 100)])
async def test_every_run_ends_within_its_limits(seeds):
    reasons, seen = set(), set()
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
        assert_fans_and_guards_hold(run, seed)
        seen |= {event.type for event in run.log} | {"caught" for turn in state.turns if turn.error}
    assert len(reasons) >= 5
    assert "blocked" in reasons
    assert seen >= {"item_started", "guard_judged", "caught"}


def assert_fans_and_guards_hold(run, seed):
    state = fold.fold(run.log[:1])
    for event in run.log[1:]:
        fold.apply(state, event)
        assert all(fan.running <= fan.at_once and len(fan.items) <= MAX_ITEMS for fan in state.fans.values()), seed
    verdicts = [event.passed for event in run.of("guard_judged")]
    assert (state.ended.reason == "blocked") == (False in verdicts), seed
    assert not {"input_guards", "output_guards"} & {path.rpartition("/")[2] for path in state.node_history}, seed
    if run.graph.team.input_guards and state.turns:
        assert run.of("guard_judged")[0].seq < state.turns[0].started_seq, seed
    if run.graph.team.output_guards and not state.scopes[0].guards_passed["output"]:
        assert run.summary.output in ("", "Blocked."), seed
    used = [arguments for name, arguments in run.world.toolbox.calls if name == "use"]
    assert all((arguments["n"], arguments["who"]) == (3, "Ada") for arguments in used), seed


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
    """Of the tools that ran. A call that lacked a given value has a result too."""
    return sum(event.type == "tool_finished" and event.tool in TOOLS and not event.error for event in log)


@pytest.mark.parametrize("seed", range(60))
async def test_a_fork_at_any_turn_ends_too(seed):
    source = await finish(generated(seed))
    for turn in source.state.turns:
        for change in ({}, {"redo": True}, {"next": "n0"}):
            log = forks.fork(source.graph, source.log, "source", forks.Change(turn=turn.number, **change))
            run = await finish(generated(seed), log)
            assert run.summary.node_history[: turn.number] == source.state.node_history[: turn.number]
            assert not (run.state.open_turns or run.state.open_scopes)
