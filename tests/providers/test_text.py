"""Calls and thoughts that a model writes into its text."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmstudio.providers.modes.thinking import Thinking
from tests.engine.script import team
from tests.providers.conftest import LOOKUP, ran, streamed
from tests.support.model_server import Raw, Say
from tests.support.model_wire import delta, piece

CALL = '{"name": "lookup", "arguments": {"city": "Oslo"}}'
WRITTEN = {
    "bare": CALL,
    "after text": f"Let me see.\n{CALL}",
    "tagged": f"<tool_call>\n{CALL}\n</tool_call>",
    "tag left open": f"Let me see. <tool_call>{CALL}",
    "fenced": f"```json\n{CALL}\n```",
    "a list": f"[TOOL_CALLS] [{CALL}]",
    "as parameters": '<|python_tag|>{"name": "lookup", "parameters": {"city": "Oslo"}}',
    "as on the wire": json.dumps({"function": {"name": "lookup", "arguments": '{"city": "Oslo"}'}}),
    "in XML": "<tool_call>\n<function=lookup>\n<parameter=city>\nOslo\n</parameter>\n</function>\n</tool_call>",
    "in a function tag": '<function=lookup>{"city": "Oslo"}</function>',
    "after thinking": f"<think>Or {CALL.replace('Oslo', 'Rome')}?</think>{CALL}",
}
NO_CALLS = {
    "quoted on the way": f"You could send {CALL} to look it up.",
    "of a tool not offered": '{"name": "launch", "arguments": {}}',
    "a record with that name": '{"name": "lookup", "population": 700000}',
    "the tag as a subject": "Models write <tool_call> before a call.",
    "many braces": '{"' * 5000,
}
THOUGHTS = {
    "leading": ("<think>I will hand this to flight.</think>\n\nDone.", "Done.", "I will hand this to flight."),
    "opened by the template": ("Hm, well.\n</think>\nDone.", "Done.", "Hm, well."),
    "in the middle": ("One. <thinking>Hm.</thinking>Two.", "One. Two.", "Hm."),
    "never closed": ("<think>Hm, and", "", "Hm, and"),
    "in code": ("Use `<think>` and `</think>` tags.", "Use `<think>` and `</think>` tags.", ""),
    "as a subject": ("The <think> tag hides text.", "The <think> tag hides text.", ""),
    "its end as a subject": ("Strip all before </think> first.", "Strip all before </think> first.", ""),
    "in brackets": ("[THINK]Let me see.[/THINK]Nine.", "Nine.", "Let me see."),
    "brackets as a subject": ("Use [THINK] or [1] [TH", "Use [THINK] or [1] [TH", ""),
    "only alike": ("1 <th 2 <", "1 <th 2 <", ""),
}


@pytest.fixture
def verbatim(provider):
    """A reply of exactly this text, whatever the mode asks for, in pieces of a few characters."""
    make = piece if provider == "ollama" else delta

    def reply(text, finish="stop", size=3):
        return Raw(*(make(content=text[at : at + size]) for at in range(0, len(text), size)), make(finish))

    return reply


@pytest.mark.parametrize("text", WRITTEN.values(), ids=WRITTEN)
async def test_a_call_written_as_text_is_taken_as_the_call(talk, mode, verbatim, text):
    run = await talk(verbatim(text), "Done.")

    assert ran(run) == [("lookup", {"city": "Oslo"})]
    assert run.notices == ([] if mode == "prompt" else ["repair"])
    assert run.of("model_replied")[0].text in ("", "Let me see.")


@pytest.mark.parametrize("text", NO_CALLS.values(), ids=NO_CALLS)
async def test_other_json_stays_text(talk, verbatim, text):
    run = await talk(verbatim(text, size=1000))

    assert (run.summary.output, ran(run)) == (text, [])


async def test_half_a_written_call_is_neither_run_nor_taken_as_the_answer(talk, mode, verbatim):
    run = await talk(verbatim('<tool_call>{"name": "lookup", "arguments": {"city": "Os', "length"), "Done.")

    assert (run.summary.output, ran(run)) == ("Done.", [])
    assert "invalid_call" in run.notices


async def test_values_in_xml_get_the_type_of_their_parameter(talk, verbatim):
    text = "<function=lookup><parameter=city>1234</parameter><parameter=days>3</parameter></function>"

    assert ran(await talk(verbatim(text), "Done.")) == [("lookup", {"city": "1234", "days": 3})]


async def test_a_result_that_the_model_imagines_is_dropped(talk, verbatim, model_server):
    model_server.tools = model_server.schemas = False

    run = await talk(verbatim(f"<tool_call>{CALL}</tool_call>\nResult: it snows."), "Done.")

    assert len(ran(run)) == 1
    assert "snows" not in model_server.requests[-1].text


ENVELOPES = {
    "cut off in its answer": ('{"action": "answer", "text": "Once upon', "Once upon", "desk"),
    "cut off after a whole call": (
        '{"action": "transfer_to_hotel", "arguments": {"message": "Go."}, "text": "Once upon',
        "Done.",
        "desk hotel",
    ),
    "cut off in a call": ('{"action": "transfer_to_hotel", "arguments": {"message": "G', "Done.", "desk"),
    "cut off in its action": ('{"action": "transf', "Done.", "desk"),
    "with a raw line break": ('{"action": "answer", "text": "One\ntwo"}', "One\ntwo", "desk"),
    "fenced, text first": ('```json\n{"text": "Yes.", "action": "answer"}\n```', "Yes.", "desk"),
    "ignored": ("Plain words.", "Plain words.", "desk"),
}


@pytest.mark.parametrize(("raw", "output", "path"), ENVELOPES.values(), ids=ENVELOPES)
async def test_an_envelope_that_is_not_quite_right(talk, verbatim, model_server, raw, output, path):
    model_server.tools = False

    run = await talk(verbatim(raw), "Done.")

    assert (run.summary.output, run.result[2]) == (output, path)


async def test_an_envelope_carries_a_json_answer(talk, verbatim, model_server):
    model_server.tools = False
    judge = {"output_schema": {"type": "object", "required": ["ok"]}, "tools": ["lookup"]}

    reply = verbatim('{"action": "answer", "value": {"ok": "é"}}')
    run = await talk(reply, document=team({"judge": judge}, tools={"lookup": LOOKUP}))

    assert run.summary.output == '{"ok": "é"}'


async def test_thinking_is_kept_apart_while_it_streams(talk, mode, verbatim):
    answer = '{"action": "answer", "text": "Done."}' if mode == "schema" else "Done."

    run = await talk(verbatim(f"<think>I will hand this to flight.</think>{answer}"))

    assert (run.summary.output, run.notices) == ("Done.", [])
    assert "".join(streamed(run)) == "Done."
    assert "".join(streamed(run, "reasoning")) == run.of("model_replied")[0].reasoning == "I will hand this to flight."


async def test_once_a_model_has_begun_inside_think_its_reasoning_never_streams_as_text(talk, verbatim):
    await talk(verbatim("They want a city.\n</think>\n\nOslo."))

    run = await talk(verbatim("Another one.\n</think>\n\nBergen."))

    assert ("".join(streamed(run)), run.summary.output) == ("Bergen.", "Bergen.")


async def test_reasoning_that_began_unmarked_and_was_cut_off_is_not_the_answer(talk, verbatim):
    await talk(verbatim("They want a city.\n</think>\n\nOslo."))

    reply = (await talk(Say("They want", finish="length"), "Hm.\n</think>\nBergen.")).of("model_replied")[0]

    assert (reply.text, reply.reasoning) == ("", "They want")


async def test_text_is_in_doubt_until_a_whole_reply_has_shown_how_the_model_writes(talk):
    runs = [await talk(Say("They want", finish="length"), "Oslo."), await talk("Oslo."), await talk("Bergen.")]

    first, *_, last = calls = [called.may_think_aloud for run in runs for called in run.of("model_called")]
    assert (first, calls[1], last) == (True, True, False)


async def test_a_guest_is_not_given_a_first_reply_that_was_cut_off_and_may_be_reasoning(talk, verbatim):
    run = await talk(Say("They want", finish="length"), verbatim("A city.\n</think>\nOslo."), guest="g")

    assert (run.of("model_replied")[0].reasoning, run.summary.output) == ("They want", "Oslo.")


async def test_a_guest_is_given_a_cut_off_reply_of_a_model_that_is_known_to_answer_plainly(talk):
    await talk("Oslo.")

    assert (await talk(Say("Berg", finish="length"), guest="g")).summary.output == "Berg"


@pytest.mark.parametrize(
    "change",
    [{"task": "Where? /think"}, {"settings": {"reasoning_effort": "high"}}, {"document": team({"desk": {}})}],
    ids=["a switch in the message", "another effort", "no tools"],
)
async def test_a_plain_reply_says_nothing_of_a_request_that_may_turn_thinking_on(talk, change):
    await talk("Oslo.")

    runs = [await talk("Bergen.", **change), await talk("Bodø.", **change)]

    assert [run.of("model_called")[0].may_think_aloud for run in runs] == [True, False]


async def test_a_reasoning_field_is_kept_apart(talk, mode):
    run = await talk(Say("Done.", reasoning="Let me think."))

    assert (run.summary.output, run.of("model_replied")[0].reasoning) == ("Done.", "Let me think.")


@pytest.mark.parametrize(("raw", "text", "reasoning"), THOUGHTS.values(), ids=THOUGHTS)
@settings(derandomize=True, max_examples=30, deadline=None)
@given(cuts=st.sets(st.integers(1, 60)))
def test_think_tags_are_read_alike_wherever_the_stream_is_cut(raw, text, reasoning, cuts):
    thinking = Thinking(lambda channel, piece: None)
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        thinking.add("text", raw[start:end])

    assert thinking.finish() == (text, reasoning)
