import pytest

from swarmstudio.engine import forks
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import ModelError
from swarmstudio.engine.spec import Team
from tests.engine.script import call, play, say, team

TOOLS = {"look": {"kind": "fixed", "reply": "Rain"}}
SWARM = team({"a": {"tools": ["look"]}, "b": {}, "c": {}}, handoffs="any", tools=TOOLS)


@pytest.fixture
async def source():
    return await play(SWARM, [say("", call("look")), say("From a.", to="b"), say("From b.")])


async def forked(source, replies, document=SWARM, **change):
    before = list(source.lines)
    log = source.log
    copy = forks.fork(Graph(Team.model_validate(document)), log, "source", forks.Change(**change))
    assert [event.model_dump_json() for event in log] == before
    return await play(document, replies, log=copy)


async def test_a_fork_repeats_no_call_or_tool(source):
    run = await forked(source, [say("Other b.")], turn=1)
    assert (run.result, run.summary.output) == (("completed", "answered", "a b"), "Other b.")
    assert run.world.toolbox.calls == []


async def test_who_goes_next(source):
    run = await forked(source, [say("From c.")], turn=1, next="c")
    assert run.summary.node_history == ["a", "c"]
    assert "Rain" in run.shown("c")
    assert "a handed off to c: Your turn." in run.shown("c")
    assert (await forked(source, [say("From c.")], turn=2, next="c")).summary.node_history == ["a", "b", "c"]


@pytest.mark.parametrize("what", ["text", "message"])
async def test_a_changed_message(source, what):
    run = await forked(source, [say("B.")], turn=1, **{what: "Changed."})
    assert "Changed." in run.shown("b")
    assert ("From a." in run.shown("b")) == (what == "message")


async def test_the_turn_goes_on_from_a_changed_tool_result(source):
    run = await forked(source, [say("Take a hat.")], turn=1, result="Sun")
    assert (run.summary.node_history, run.world.toolbox.calls) == (["a"], [])
    assert run.shown("a").endswith("Sun")


async def test_changed_memory(source):
    assert "- city: Oslo" in (await forked(source, [say("B.")], turn=1, memory={"thread": {"city": "Oslo"}})).shown("b")


async def test_a_turn_is_taken_again_with_todays_prompt(source):
    document = SWARM | {"nodes": SWARM["nodes"] | {"b": {"prompt": "New prompt."}}}
    run = await forked(source, [say("B.")], document, turn=2, redo=True)
    assert run.summary.node_history == ["a", "b"]
    assert run.model.prompts[0].system.startswith("New prompt.")


async def test_a_run_stopped_by_a_limit_is_continued_with_a_fresh_allowance():
    document = SWARM | {"limits": {"max_handoffs": 1}}
    stopped = await play(document, [say(to="b"), say(to="c")])
    assert (await forked(stopped, [say("Done.")], document)).result == ("completed", "answered", "a b c")


@pytest.mark.parametrize("failure", [[ModelError("Down.")], [say(""), say("")]])
@pytest.mark.parametrize(("change", "path"), [({}, "a b"), ({"turn": 2}, "a b"), ({"turn": 2, "next": "c"}, "a b c")])
async def test_a_failed_turn_is_taken_up_again(failure, change, path):
    failed = await play(SWARM, [say(to="b"), *failure])
    assert (await forked(failed, [say("Done.")], **change)).result == ("completed", "answered", path)


async def test_branches_unfinished_at_the_fork_resume():
    document = team({"a": {}, "b": {}, "person": {"kind": "human"}}, "a - b", "a - person")
    source = await (await play(document, [say("A."), say("B.")])).answer(text="Fine.")
    run = await forked(source, [], document, turn=2)
    assert [asked["node"] for asked in run.summary.pending] == ["person"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"turn": 0}, "no turn 0"),
        ({"turn": 3}, "no turn 3"),
        ({"turn": 1, "next": "ghost"}, "Pick one of its team: a, b, c"),
        ({"turn": 1, "next": "b", "text": "x"}, "one thing"),
        ({"turn": 2, "message": "x"}, "0 handoffs"),
        ({"turn": 2, "result": "x"}, "no tool result"),
        ({}, "failed or was stopped"),
        ({"turn": 1, "document": team("a c")}, "b goes next, but is no longer in the team"),
    ],
)
async def test_a_fork_that_cannot_be_made_says_why(source, change, cause):
    with pytest.raises(ValueError, match=cause):
        await forked(source, [], **change)
