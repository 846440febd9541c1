"""Handoffs on a 135M model that was never taught to call tools. Run with --capture=no to see the figures."""

import os
from collections import Counter

import pytest

from designer import gallery
from swarmstudio.engine.events import Exchange
from swarmstudio.providers import build
from tests.engine.script import play, team

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(3600)]

RUNS = int(os.environ.get("TEST_MODEL_RUNS", "20"))
# Each task with the agent that the entry should hand it to; None where it should answer itself.
TASKS = {
    "two-languages": [
        ("Buenos días, ¿qué hora es?", "Spanish Agent"),
        ("What is the tallest mountain on Earth?", None),
        ("Hola, necesito ayuda con mi pedido.", "Spanish Agent"),
        ("Good morning! How are you today?", None),
        ("¿Puedes recomendarme un libro?", "Spanish Agent"),
    ],
    "travel-desk": [
        ("I need a flight from Beijing to Tokyo.", "flight"),
        ("Find me a hotel in Lisbon.", "hotel"),
        ("What should I see in Rome?", None),
        ("Are there flights from Madrid to Lima?", "flight"),
        ("I want to book a hotel room in Seoul.", "hotel"),
    ],
}
LIMITS = {"max_handoffs", "max_iterations", "repetitive_handoff", "max_model_calls"}


def went_wrong(run):
    """A model or parsing error. A limit that ends a loop is neither, unless it ended calls that did not parse."""
    if run.summary.reason == "max_model_calls":
        return any(call.kind == "rejected" for call in run.of("model_replied")[-1].calls)
    return run.summary.status != "completed" and run.summary.reason not in LIMITS


@pytest.mark.parametrize("slug", TASKS)
async def test_nineteen_of_twenty_runs_end_without_a_model_or_parsing_error(real, slug):
    tally, reasons = Counter(), Counter()
    for seed in range(1, RUNS + 1):
        task, wanted = TASKS[slug][seed % len(TASKS[slug])]
        document = gallery.find(slug).document | {"settings": {"max_tokens": 160, "seed": seed}}
        run = await play(document, None, task, model=build(real))
        route = next(iter(run.summary.node_history[1:]), None)
        tally.update(clean=not went_wrong(run), handed_off=route is not None, right_route=route == wanted)
        tally.update(calls=len(run.of("model_called")), invalid_calls=run.notices.count("invalid_call"))
        tally.update(failed_calls=len(run.of("model_failed")))
        reasons[run.summary.reason] += 1
        print(f"\n{task} {' > '.join(run.summary.node_history)}: {run.summary.reason} {run.notices or ''}", end="")
        assert {event.mode for event in run.of("model_called")} == {"schema"}

    print(f"\n{slug} on {real.connection}, {RUNS} runs: {dict(+tally)}; ended with {dict(reasons)}")
    assert tally["clean"] >= RUNS * 19 / 20
    assert tally["handed_off"]
    assert not tally["failed_calls"]


async def test_a_task_beyond_the_context_is_refused_and_never_cut_unseen(real):
    document = team("a", settings={"num_ctx": 2048, "max_tokens": 8})

    run = await play(document, None, "one two three " * 2000, model=build(real))

    assert run.result[:2] == ("failed", "context_overflow")


async def test_a_native_call_hands_off(llamacpp_with_tools):
    """Shown four calls, the model writes a fifth, which the server parses and streams in OpenAI's format."""
    written = '<tool_call>\n{"name": "transfer_to_flight", "arguments": {"message": "To %s."}}\n</tool_call>'
    history = [
        Exchange(task=f"Find a flight to {city}.", reply=written % city) for city in ("Oslo", "Rome", "Cairo", "Seoul")
    ]
    nodes = {"desk": {}, "flight": {"description": "Finds flights.", "settings": {"max_tokens": 8}}}
    document = team(nodes, "desk > flight", settings={"max_tokens": 60, "temperature": 0})

    run = await play(document, None, "Find a flight to Lima.", model=build(llamacpp_with_tools), history=history)

    assert run.result == ("completed", "answered", "desk flight")
    assert [event.message for event in run.of("handoff")] == ["To Lima."]
    assert ({event.mode for event in run.of("model_called")}, run.notices) == ({"tools"}, [])
