"""No schema, and nothing that a model writes, holds up the loop that all runs share."""

import asyncio
import json

import pytest

from swarmstudio import bounded
from swarmstudio.engine import lint, schemas, teamfile
from swarmstudio.engine.lint import checks
from swarmstudio.engine.ports import Stop
from swarmstudio.engine.replies import loose_json, words
from swarmstudio.engine.runner import model_call
from swarmstudio.engine.teamfile import large_files
from tests.engine.script import Played, call, play, say, team

pytestmark = pytest.mark.slow

WORDS = {"type": "string", "pattern": r"^(\w+\s?)*$"}
PARAMETERS = {"type": "object", "properties": {"title": WORDS}}
TOOLS = {"file": {"kind": "fixed", "parameters": PARAMETERS}}
ENDLESS = "Quarterly revenue report for the northern region and the southern one."

REPLYING = team({"a": {"output_schema": WORDS}}), [say(json.dumps(ENDLESS))]
CALLING = team({"a": {"tools": ["file"]}}, tools=TOOLS), [say("", call("file", title=ENDLESS))]
STEPPING = team({"a": {"kind": "tool", "tool": "file", "arguments": {"title": ENDLESS}}}, tools=TOOLS), []


@pytest.fixture
def checking(monkeypatch):
    """Set once a check has gone to another process, where it may take as long as it likes."""
    began, run = asyncio.Event(), bounded.run
    monkeypatch.setattr(schemas, "BUDGET", bounded.Budget(600))
    monkeypatch.setattr(bounded, "run", lambda *job: began.set() or run(*job))
    return began


@pytest.mark.parametrize(("document", "replies"), [REPLYING, CALLING, STEPPING], ids=["reply", "call", "step"])
async def test_other_runs_and_stop_go_on_while_a_pattern_backtracks(checking, document, replies):
    stuck = Played(document, list(replies))
    driving = asyncio.create_task(stuck.drive())
    await checking.wait()
    assert (await play(team("a"), [say("Done.")])).summary.output == "Done."
    stuck.world.orders.put_nowait(Stop("cancelled", "Stopped."))
    assert (await driving).summary.status == "cancelled"


async def test_node_timeout_does_not_wait_for_a_check(checking):
    run = await play(REPLYING[0] | {"limits": {"node_timeout": 0.3}}, list(REPLYING[1]))
    assert run.summary.reason == "node_timeout"


async def test_a_check_past_its_budget_is_told_to_the_model_which_may_do_better(monkeypatch):
    monkeypatch.setattr(schemas, "BUDGET", bounded.Budget(0.3))
    run = await play(REPLYING[0], [*REPLYING[1], say('"Größe des Berichts"')])
    assert (run.summary.output, run.notices) == ('"Größe des Berichts"', ["output_schema"])
    assert "checking it took more than 0.3 s" in run.shown("a")


async def test_a_persons_changed_arguments_are_checked_against_a_pattern():
    tools = {"file": TOOLS["file"] | {"approval": True}}
    run = await play(team({"a": {"tools": ["file"]}}, tools=tools), [say("", call("file", title="One")), say("Done.")])
    assert (await run.answer(approve=True, arguments={"title": "No!"})).summary.status == "waiting"
    await run.answer(approve=True, arguments={"title": "Two"})
    assert (run.summary.status, run.of("tool_started")[0].arguments) == ("completed", {"title": "Two"})


def test_a_team_whose_step_cannot_be_checked_in_time_has_an_error(monkeypatch):
    monkeypatch.setattr(schemas, "BUDGET", bounded.Budget(0.3))
    assert [problem.code for problem in lint.errors(lint.check(STEPPING[0]))] == ["bad_schema"]


def test_references_that_double_at_each_level_are_bounded_too(monkeypatch):
    monkeypatch.setattr(schemas, "BUDGET", bounded.Budget(0.3))
    levels = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)} | {"d40": {}}
    assert "took more than" in schemas.problem({"$defs": levels, "$ref": "#/$defs/d0"}, 1)


def test_a_very_long_text_is_read_only_as_strict_json():
    assert len(loose_json.read(json.dumps([0] * 50_000)).value) == 50_000
    with pytest.raises(ValueError, match="too long to be corrected"):
        loose_json.read("[] " * 50_000)


@pytest.mark.parametrize("reply", [say("word " * 300), say("", call("file", title="word " * 300))])
async def test_a_reply_past_the_limit_fails_its_run_and_is_not_kept(monkeypatch, reply):
    monkeypatch.setattr(model_call, "MAX_REPLY_CHARACTERS", 1000)
    run = await play(CALLING[0], [reply])
    assert (run.summary.reason, "longer than the limit" in run.summary.message) == ("model_error", True)
    assert all("word " * 300 not in line for line in run.lines)


def test_a_large_team_has_the_same_problems_and_lines_as_a_small_one(monkeypatch):
    nodes = {"a": {"tools": ["plugged", "lost"], "model": "gone/big"}, "b": {"prompt": "Work. " * 6000}}
    document, setup = team(nodes, "a - b"), lint.Setup(plugin_tools=frozenset({"plugged"}))
    apart = lint.check(document, setup)
    text = "# Ours\n" + teamfile.dump(document)
    assert teamfile.read(text) == teamfile.parse(document)
    assert teamfile.with_comments(document | {"name": "New"}, text).startswith("# Ours\nname: New")
    with pytest.raises(teamfile.TeamFileError, match="line 1, entyr"):
        teamfile.read("entyr: a\n" + text)
    monkeypatch.setattr(checks, "LARGE", 10**6)
    assert apart == lint.check(document, setup)
    assert [problem.place[2:] for problem in (apart[0], apart[-1])] == [("tools", 1), ("model",)]


def test_reading_and_checking_a_large_team_have_a_limit(monkeypatch):
    monkeypatch.setattr(large_files, "BUDGET", bounded.Budget(0.01))
    with pytest.raises(teamfile.TeamFileError, match=r"took more than 0\.01 s"):
        teamfile.load("name: Long\nlayout:\n" + "- 1\n" * 100_000)
    (problem,) = lint.check(team({f"n{n}": {"prompt": "Hand over to the next. " * 200} for n in range(150)}))
    assert (problem.severity, "took more than 0.01 s" in problem.message) == ("error", True)


def test_a_long_reply_is_not_gone_through_for_each_choice(monkeypatch):
    assert len(words.undecorated("*" * 1_000_000)) > 999_000
    monkeypatch.setattr(words, "undecorated", pytest.fail)
    assert words.choice("word " * 200_000, ["yes", True, 4]) == []
    assert not words.means("word " * 200_000, "yes")
