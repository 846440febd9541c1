"""What is streamed of an output is never taken back."""

import pytest

from swarmstudio.engine.planner.streaming import joined, output_so_far
from swarmstudio.engine.state import fold
from swarmstudio.providers.modes.written_calls import before_any_call
from tests.engine.script import call, play, say, team
from tests.engine.test_any_team import finish, generated

LOOK = {"look": {"kind": "fixed", "reply": "Found."}}


def stages(run):
    """The output so far after each event and each character of a reply, with whether a model was writing then."""
    log = run.log
    state, found = fold.fold(log[:1]), []
    for place, event in enumerate(log[1:], 2):
        fold.apply(state, event)
        found.append((joined(output_so_far(run.graph, state, {})), False))
        for turn in (turn for turn in state.open_turns.values() if turn.calling):
            replies = (later for later in log[place:] if later.type == "model_replied" and later.turn == turn.number)
            text = next((reply.text for reply in replies), "")
            for end in range(len(text) + 1):
                found.append((joined(output_so_far(run.graph, state, {turn.calling.seq: text[:end]})), True))
    return found


def while_writing(run):
    found = stages(run)
    assert all(run.summary.output.startswith(text) for text, _ in found)
    assert found[-1][0] == run.summary.output
    return max((text for text, writing in found if writing), key=len)


async def test_a_conversation_streams_all_but_a_stop_phrase_and_what_is_said_twice():
    nodes = {"a": {"tools": ["look"]}, "b": {}}
    document = team(nodes, "a > b", output="conversation", stop_phrase="ALL DONE", tools=LOOK)
    replies = [say(" One moment. ", call("look")), say(" One moment. ", to="b"), say("ALL is well. **ALL DONE**.")]
    assert while_writing(await play(document, replies)) == "One moment.\n\nALL is well."


@pytest.mark.parametrize(
    ("document", "replies", "streamed"),
    [
        (team("a b", "a > b"), [say("Over.", to="b"), say("Oslo.")], "Oslo."),
        (team("a b", "a > b"), [say("Oslo.")], ""),
        (team("a b", "a - b"), [say("Draft."), say("Final.")], "Final."),
        (team("a b c", "a - b", "a - c"), [say("Go."), say("One."), say("Two.")], ""),
        (team({"a": {"tools": ["look"]}}, tools=LOOK), [say("Wait.", call("look")), say("Found.")], ""),
        (team({"a": {"output_schema": {"type": "object"}}}), [say("```json\n{}\n```")], ""),
        (team("a", output="document"), [say("Text.")], ""),
    ],
)
async def test_under_last_only_a_reply_that_must_be_the_output_streams(document, replies, streamed):
    assert while_writing(await play(document, replies)) == streamed


async def test_nothing_streams_past_an_output_guard():
    guards = [{"node": "check", "pass_if": {"contains": "yes"}, "reply": "No."}]
    run = await play(team("a check", output="conversation", output_guards=guards), [say("Secret."), say("no")])
    assert (while_writing(run), run.summary.output) == ("", "No.")


async def test_any_completed_run_streams_only_the_start_of_its_output():
    early = 0
    for seed in range(300):
        document = generated(seed)
        run = await finish(document | {"output": "last" if seed % 3 == 0 else "conversation"})
        if run.summary.status == "completed":
            found = stages(run)
            assert all(run.summary.output.startswith(text) for text, _ in found), seed
            assert found[-1][0] == run.summary.output, seed
            early += any(text and writing for text, writing in found)
    assert early >= 5


@pytest.mark.parametrize(
    "written",
    [
        '<tool_call>{"name": "look", "arguments": {}}</tool_call>',
        '```json\n{"name": "look", "arguments": {"a": 1}}\n```',
        '[ {"name": "look", "arguments": {}}, {"name": "look", "arguments": {}}]',
        '{"name": "look", "arguments": {}}\n{"name": "look", "arguments": {}}',
        "<function=look></function>",
        '[TOOL_CALLS][{"name": "look", "arguments": {}}]',
    ],
)
def test_a_call_that_is_written_as_text_is_held_back(written):
    said = 'Send {"a": 1} as [this](link) says.'
    text = f"{said}\n{written}"
    held = [before_any_call(text[:end]).rstrip() for end in range(len(text) + 1)]
    assert all(said.startswith(start) for start in held)
    assert held[-1] == said
