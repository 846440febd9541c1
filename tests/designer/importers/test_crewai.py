import json
import random

import pytest

from designer.importers import convert
from swarmstudio.engine import lint, teamfile
from swarmstudio.errors import Refused
from tests.designer.importers.samples import AGENTS, TASKS
from tests.engine.script import play, say
from tests.support.mutation import mutants


def crew(tasks=TASKS, agents=AGENTS):
    return convert({"agents.yaml": agents, "tasks.yaml": tasks})


def tasks(**keys):
    return json.dumps({name: {"description": "Do it.", "agent": "scout", **more} for name, more in keys.items()})


async def test_tasks_run_in_order_and_each_is_shown_only_its_context():
    document = crew().document
    assert lint.check(document) == []
    assert list(document["inputs"]) == ["city", "guest_count"]
    assert document["nodes"]["find_food"]["model"] == "openai/gpt-4o"
    run = await play(document, [say("Halls."), say("Soup."), say("Plan.")], inputs={"city": "Oslo"})
    assert run.result == ("completed", "answered", "find_venues find_food planner")
    assert "Halls." not in run.shown("find_food")
    assert "Halls." in run.shown("planner")
    assert "Soup." not in run.shown("planner")


def test_whatever_is_left_out_is_named():
    notes = "\n".join(crew().notes)
    assert all(word in notes for word in ("`idler` has no task", "`calendar_tool`", "`output_file`", "`verbose`"))


def test_the_files_are_told_apart_by_content_and_read_as_windows_saves_them():
    files = {"one (1).yml": TASKS, "two.txt": AGENTS}
    saved = {name: text.replace("\n", "\r\n").encode("utf-8-sig") for name, text in files.items()}
    assert convert(saved) == crew()


async def test_async_tasks_run_side_by_side_and_are_joined():
    document = crew(tasks(a={}, b={"async_execution": True}, c={"async_execution": "yes"}, d={})).document
    run = await play(document, lambda prompt: say(f"From {prompt.node}."))
    assert run.result == ("completed", "answered", "a b c d")
    assert "From b." not in run.shown("c")
    assert "From b." in run.shown("d")


async def test_human_input_sends_the_task_back_until_it_is_accepted():
    run = await play(crew(tasks(a={"human_input": True, "context": []})).document, [say("Long."), say("Short.")])
    await run.answer(text="Shorter, please")
    assert "Shorter, please" in run.shown("scout")
    await run.answer(text="OK")
    assert (run.summary.status, run.summary.output) == ("completed", "Short.")


def test_a_key_in_an_llm_is_not_kept():
    result = crew(tasks(a={}), "scout:\n  role: R\n  llm: {model: ollama_chat/phi, api_key: not-a-real-key, seed: 1}")
    assert "not-a-real-key" not in repr(result)
    assert (result.document["model"], result.document["settings"]) == ("ollama/phi", {"seed": 1})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            TASKS.replace("agent: planner", "agent: planer"),
            "tasks.yaml: line 14, make_plan.agent: .* Did you mean `planner`",
        ),
        (TASKS.replace("[find_venues]", "[later]"), "tasks.yaml: line 15, make_plan.context: No task called `later`"),
        ("", "tasks.yaml: This file must be a mapping"),
    ],
)
def test_a_broken_file_gets_its_name_line_and_cause(text, expected):
    with pytest.raises(Refused, match=expected):
        crew(text)


def test_of_a_key_given_twice_the_last_counts_with_a_note():
    result = crew("a:\n  description: First.\n  description: Second.\n  agent: scout\n")
    assert result.document["nodes"]["scout"]["task"] == "Second."
    assert any("line 3" in note and "`description` is given twice" in note for note in result.notes)


def test_a_task_that_names_no_agent_is_given_none():
    result = crew(tasks(a={"agent": None}))
    assert "role" not in result.document["nodes"]["a"]
    assert any("gives the task `a` an agent" in note for note in result.notes)


def test_one_file_alone_asks_for_the_other():
    with pytest.raises(Refused, match=r"tasks\.yaml not found"):
        convert({"agents.yaml": AGENTS})


def test_damaged_files_are_converted_or_refused_and_never_crash():
    outcomes = set()
    for mutant in mutants([teamfile.load_data(TASKS), teamfile.load_data(AGENTS)], random.Random(1), 300):
        try:
            outcomes.add(tuple(lint.errors(lint.check(crew(*map(json.dumps, mutant)).document))))
        except Refused:
            outcomes.add("refused")
    assert outcomes == {(), "refused"}
