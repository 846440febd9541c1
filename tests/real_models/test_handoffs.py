"""Handoffs on SmolLM2, which takes no tools, and on Granite, which does. Run with --capture=no to see the figures."""

import os
from collections import Counter

import pytest

from designer import gallery
from swarmstudio.providers import build
from swarmstudio.tools.supplies import Supplies
from swarmstudio.tools.toolbox import open_toolbox
from tests.engine.script import play, team
from tests.real_models.servers import CONTEXT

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
async def test_nineteen_of_twenty_runs_end_without_a_model_or_parsing_error(smollm2, slug):
    tally, reasons = Counter(), Counter()
    for seed in range(1, RUNS + 1):
        task, wanted = TASKS[slug][seed % len(TASKS[slug])]
        document = gallery.find(slug).document | {"settings": {"max_tokens": 160, "seed": seed}}
        run = await play(document, None, task, model=build(smollm2))
        route = next(iter(run.summary.node_history[1:]), None)
        tally.update(clean=not went_wrong(run), handed_off=route is not None, right_route=route == wanted)
        tally.update(calls=len(run.of("model_called")), invalid_calls=run.notices.count("invalid_call"))
        tally.update(failed_calls=len(run.of("model_failed")))
        reasons[run.summary.reason] += 1
        print(f"\n{task} {' > '.join(run.summary.node_history)}: {run.summary.reason} {run.notices or ''}", end="")
        assert {event.mode for event in run.of("model_called")} == {"schema"}

    print(f"\n{slug} on {smollm2.connection}, {RUNS} runs: {dict(+tally)}; ended with {dict(reasons)}")
    assert tally["clean"] >= RUNS * 19 / 20
    assert tally["handed_off"]
    assert not tally["failed_calls"]


async def test_a_task_beyond_the_context_is_refused_and_never_cut_unseen(smollm2):
    document = team("a", settings={"num_ctx": 2048, "max_tokens": 8})

    # llama.cpp keeps the context that it was started with, whatever num_ctx says.
    run = await play(document, None, "word " * (int(CONTEXT) + 100), model=build(smollm2))

    assert run.result[:2] == ("failed", "context_overflow")


async def test_native_calls_hand_off_and_use_a_tool(granite):
    settings = {"temperature": 0, "repeat_penalty": 1, "max_tokens": 80}
    document = gallery.find("travel-desk").document | {"settings": settings}

    async with open_toolbox(Supplies()) as toolbox:
        run = await play(document, None, "Find me a hotel in Lisbon.", model=build(granite), toolbox=toolbox)

    assert run.result == ("completed", "answered", "general hotel")
    assert [event.arguments for event in run.of("tool_started")] == [{"city": "Lisbon"}]
    assert "Garden Inn, Lisbon" in run.of("tool_finished")[0].result
    # A call that the server left in the text would have been repaired, with a notice.
    assert ({event.mode for event in run.of("model_called")}, "repair" in run.notices) == ({"tools"}, False)
