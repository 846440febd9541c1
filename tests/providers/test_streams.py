"""Streams that keep loosely to their format, or break."""

import gzip
import json

import pytest

from swarmstudio.providers import TokenPrice
from swarmstudio.providers.transport import wire
from tests.providers.conftest import failures, only, ran
from tests.support.model_server import Raw
from tests.support.model_wire import delta, piece


def part(name=None, arguments=None, **fields):
    function = {key: value for key, value in (("name", name), ("arguments", arguments)) if value is not None}
    return delta(tool_calls=[{**fields, "function": function}])


OSLO, ROME = '{"city": "Oslo"}', '{"city": "Rome"}'
DELTAS = {
    "no index": [part("lookup", OSLO, id="a"), part("lookup", ROME, id="b")],
    "no id": [part("lookup", OSLO, index=0), part("lookup", ROME, index=1)],
    "neither": [part("lookup", OSLO[:5]), part(None, OSLO[5:]), part("lookup", ""), part(None, ROME)],
    "index always 0": [part("lookup", OSLO, index=0, id="a"), part("lookup", ROME, index=0, id="b")],
    "the same id and index": [part("lookup", OSLO, index=0, id="a"), part("lookup", ROME, index=0, id="a")],
    "interleaved": [
        part("lookup", OSLO[:5], index=1, id="a"),
        part("lookup", ROME[:5], index=2, id="b"),
        part("", OSLO[5:], index=1, id=""),
        part(None, ROME[5:], index=2, id=None),
    ],
    "the name repeated": [
        part("lookup", OSLO[:5], index=0, id="a"),
        part("lookup", OSLO[5:], index=0, id="a"),
        part("lookup", ROME, index=1, id="b"),
    ],
    "the name in pieces": [part("look", index=0), part("up", OSLO, index=0), part("lookup", ROME, index=1)],
    "a placeholder first": [part("lookup", "{}", index=0), part(None, OSLO, index=0), part("lookup", ROME, index=1)],
    "arguments as objects": [part("lookup", {"city": "Oslo"}, index=0), part("lookup", {"city": "Rome"}, index=1)],
}


@only("openai")
@pytest.mark.parametrize("deltas", DELTAS.values(), ids=DELTAS)
async def test_calls_are_put_together_and_run_though_the_reply_says_stop(talk, deltas):
    run = await talk(Raw(*deltas, delta("stop")), "Done.")

    assert ran(run) == [("lookup", {"city": "Oslo"}), ("lookup", {"city": "Rome"})]
    assert run.notices == []


def sse(chunk, end="\n\n"):
    return f"data: {json.dumps(chunk, ensure_ascii=False)}{end}".encode()


TEXT = "Tromsø\u2028😀\x85."
WHOLE = {"choices": [{"message": {"role": "assistant", "content": TEXT}, "finish_reason": "stop"}]}
FRAMINGS = {
    "a byte at a time": Raw(*(bytes([byte]) for byte in sse(delta("stop", content=TEXT)))),
    "comments and CRLF": Raw(b": busy\r\n\r\nevent: message\r\n", sse(delta("stop", content=TEXT), "\r\n\r\n")),
    "no space, no last line break": Raw(sse(delta("stop", content=TEXT), "").replace(b"data: ", b"data:")),
    "nulls and empty choices": Raw({"choices": []}, delta(content=None, tool_calls=None), delta("stop", content=TEXT)),
    "an emoji in two halves": Raw(delta(content="Tromsø\u2028\ud83d"), delta("stop", content="\ude00\x85.")),
    "content as parts": Raw(delta("stop", content=[{"type": "text", "text": TEXT}])),
    "a refusal": Raw(delta("stop", refusal=TEXT)),
    "not streamed at all": Raw(json.dumps(WHOLE, indent=2).encode(), content_type="application/json"),
}


@only("openai")
@pytest.mark.parametrize("reply", FRAMINGS.values(), ids=FRAMINGS)
async def test_framing_does_not_change_the_text(talk, reply):
    run = await talk(reply)

    assert (run.summary.output, failures(run)) == (TEXT, [])


@only("ollama")
async def test_unicode_line_breaks_do_not_split_an_ollama_line(talk):
    run = await talk(Raw(json.dumps(piece("stop", content=TEXT), ensure_ascii=False).encode()))

    assert run.summary.output == TEXT


@only("ollama")
async def test_a_reply_that_ollama_stopped_for_repeating_a_token_is_cut_off_and_not_retried(talk):
    run = await talk(Raw(piece(content="Contents"), *[piece(content=".")] * 31))

    assert (run.summary.output, failures(run)) == ("Contents" + "." * 31, [])
    assert run.of("model_replied")[0].cut_off


BREAKS = {
    "many words and no finish reason": lambda make: Raw(*(make(content=f"{number} ") for number in range(40))),
    "cut": lambda make: Raw(make(content="Half an"), drop=True),
    "no finish reason": lambda make: Raw(make(content="Half an")),
    "empty": lambda make: Raw(),
    "an error inside": lambda make: Raw(make(content="Half an"), {"error": "overloaded"}, make("stop")),
    "an error with a status": lambda make: Raw({"error": {"message": "upstream failed", "code": 502}}),
    "half a line": lambda make: Raw(make(content="Half an"), b'data: {"choi'),
    "text that is a number": lambda make: Raw(make(content=5), make("stop")),
    "a list for a chunk": lambda make: Raw([1], make("stop")),
}


@pytest.mark.parametrize("broken", BREAKS.values(), ids=BREAKS)
async def test_a_broken_stream_is_retried_and_is_never_a_short_answer(talk, mode, provider, broken):
    run = await talk(broken(piece if provider == "ollama" else delta), "Done.")

    assert run.summary.output == "Done."
    assert failures(run)[-1:] == ["retry"]


@only("openai")
@pytest.mark.parametrize(("finish", "kind"), [("insufficient_system_resource", "retry"), ("content_filter", "fatal")])
async def test_a_finish_reason_can_be_a_failure(talk, finish, kind):
    run = await talk(Raw(delta(finish, content="Half an")), "Done.")

    assert failures(run) == [kind]
    assert finish in run.of("model_failed")[0].error


async def test_an_endless_reply_is_given_up(talk, monkeypatch):
    monkeypatch.setattr(wire, "MAX_STREAM_BYTES", 10_000)

    run = await talk(Raw(*[b"x" * 1000] * 20))

    assert run.result[:2] == ("failed", "model_error")
    assert "without ending" in run.summary.message


@only("openai")
@pytest.mark.parametrize(
    ("usage", "counted"),
    [
        ({"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 50}, (10, 40)),
        ({"prompt_tokens": 0, "completion_tokens": 0}, (None, None)),
        ({"prompt_tokens": -1, "completion_tokens": 10**30}, (None, None)),
        ({"prompt_tokens": 10, "completion_tokens": "few"}, (10, None)),
    ],
)
async def test_counts_include_reasoning_and_are_never_made_up(talk, usage, counted):
    run = await talk(Raw(delta("stop", content="Done.") | {"usage": usage}))

    assert (run.summary.usage["input_tokens"], run.summary.usage["output_tokens"]) == counted


SIGNATURE = {"google": {"thought_signature": "c2ln"}}


@only("openai")
@pytest.mark.parametrize(
    "deltas",
    [
        [part("lookup", OSLO, id="a", extra_content=SIGNATURE)],
        [part("lookup", OSLO, id="a"), delta(tool_calls=[{"extra_content": SIGNATURE}])],
        [part("lookup", OSLO, id="a"), delta(extra_content=SIGNATURE)],
    ],
)
async def test_a_thought_signature_goes_back_with_its_call(talk, model_server, deltas):
    await talk(Raw(*deltas, delta("stop")), "Done.")

    assert model_server.requests[1].messages[2]["tool_calls"][0]["extra_content"] == SIGNATURE


@only("openai")
@pytest.mark.parametrize(
    ("thought", "sent_back"),
    [
        ({"reasoning_content": "Hm."}, {"reasoning_content": "Hm."}),
        ({"reasoning_content": ""}, {"reasoning_content": ""}),
        ({"reasoning": "Hm.", "reasoning_details": [{"data": "x"}]}, {"reasoning_details": [{"data": "x"}]}),
        ({"reasoning": "Hm."}, {}),
        ({"content": "<think>Hm.</think>"}, {}),
    ],
)
async def test_reasoning_goes_back_only_to_a_server_that_wants_it(talk, model_server, thought, sent_back):
    await talk(Raw(delta(**thought), part("lookup", OSLO, id="a"), delta("tool_calls")), "Done.")

    message = model_server.requests[1].messages[2]
    assert {key: value for key, value in message.items() if key.startswith("reasoning")} == sent_back


@only("ollama")
async def test_ollama_gets_its_call_ids_and_thinking_back(talk, model_server):
    made = {"id": "call_7", "function": {"name": "lookup", "arguments": {"city": "Oslo"}}}

    await talk(Raw(piece(thinking="Hm."), piece("stop", tool_calls=[made])), "Done.")

    asked, answered = model_server.requests[1].messages[2:]
    assert (asked["thinking"], asked["tool_calls"]) == ("Hm.", [made])
    assert (answered["tool_call_id"], answered["tool_name"]) == ("call_7", "lookup")


@only("openai")
async def test_a_stream_that_ends_with_done_needs_no_finish_reason(talk):
    run = await talk(
        Raw(part("lookup", OSLO, id="a"), b"data: [DONE]\n\n"), Raw(delta(content="Done."), b"data: [DONE]")
    )

    assert (run.summary.output, failures(run), len(ran(run))) == ("Done.", [], 1)


@only("openai")
async def test_fragments_of_reasoning_details_go_back_as_whole_blocks(talk, model_server):
    text, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "x", "index": 0}
    fragments = [text | {"text": "Let me ", "signature": ""}, text | {"text": "see."}, text | {"signature": "s"}]
    fragments += [text | {"text": "More."}, sealed, sealed]

    await talk(Raw(*(delta(reasoning_details=[f]) for f in fragments), part("lookup", OSLO), delta("stop")), "Done.")

    blocks = [text | {"text": "Let me see.", "signature": "s"}, text | {"text": "More."}, sealed, sealed]
    assert model_server.requests[1].messages[2]["reasoning_details"] == blocks


@only("openai")
@pytest.mark.parametrize(
    ("reported", "price", "cost"),
    [
        ({"cost": 0.25}, None, 0.25),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, None, 0.21),
        ({"cost_in_usd_ticks": 5_000_000_000}, None, 0.5),
        ({"cost": -1}, None, None),
        ({"cost": 0.25}, TokenPrice(0, 0), 0),
        ({"prompt_tokens_details": {"cache_write_tokens": 10}}, TokenPrice(0, 0, cache_write=100), 0.001),
    ],
)
async def test_cost_is_the_admins_price_or_else_what_the_provider_reports(talk, reported, price, cost):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, **reported}

    run = await talk(Raw(delta("stop", content="Done.") | {"usage": usage}), price=price)

    assert run.of("model_replied")[0].cost == pytest.approx(cost)


@only("openai")
async def test_a_compressed_stream_is_read(talk):
    packed = gzip.compress(f"data: {json.dumps(delta('stop', content='Done.'))}\n\n".encode())

    run = await talk(Raw(packed[:20], packed[20:], headers={"Content-Encoding": "gzip"}))

    assert (run.summary.output, failures(run)) == ("Done.", [])
