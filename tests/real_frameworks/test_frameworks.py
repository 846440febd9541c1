"""Real frameworks on a scripted model, sending to a real studio. scripts/test-real-frameworks installs them."""

import os
import subprocess
from pathlib import Path

import pytest

from runs.models import Run
from runs.store import log
from runs.traces import actions
from swarmstudio.engine import lint
from tests.real_frameworks.shop_model import NEXT, serving
from tests.support.programs import missing

pytestmark = [pytest.mark.real_framework, pytest.mark.timeout(400)]

NEWER_CONVENTIONS = {"OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental,gen_ai_tool_definitions"}


def tools_of(run):
    events = log.read(run.id)
    results = {event.call: event.result for event in events if event.type == "tool_finished"}
    started = [event for event in events if event.type == "tool_started"]
    return [(run.node_history[event.turn - 1], event.arguments, results[event.call]) for event in started]


def looked_up(*names):
    return [(name, {"item": name}, f"{name}: found") for name in names]


@pytest.mark.parametrize(
    ("framework", "more"),
    [("strands", {}), ("strands", NEWER_CONVENTIONS), ("agents_sdk", {}), ("langgraph", {})],
    ids=["strands", "strands with the newer conventions", "agents_sdk", "langgraph"],
)
def test_its_runs_appear_and_a_team_can_be_made_of_them(studio, owner, framework, more):
    python = os.environ.get("TEST_FRAMEWORKS_PYTHON") or missing("The frameworks' environment")
    variables = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": studio.url,
        "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{studio.token(owner)}",
        "OTEL_EXPORTER_OTLP_TIMEOUT": "120",
        "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "5",
        "OTEL_SERVICE_NAME": "shop",
    }
    with serving() as model:
        command = [python, Path(__file__).with_name("shop.py"), framework, model.url]
        done = subprocess.run(command, env=variables | more, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr

    swarm, managed, broken = Run.objects.filter(source="trace", team__name="shop").order_by("created")
    assert [(run.status, run.reason, run.task, run.node_history, run.output) for run in (swarm, managed, broken)] == [
        (
            "completed",
            "answered",
            "When would a kettle arrive?",
            ["desk", "stock", "delivery"],
            "All is well, says delivery.",
        ),
        ("completed", "answered", "Is the kettle safe?", ["manager", "expert", "manager"], "It is safe."),
        ("failed", "model_error", "Is anyone there?", ["broken"], ""),
    ]
    assert (tools_of(swarm), tools_of(managed)) == (looked_up("stock", "delivery"), looked_up("expert"))
    assert [edge[:3] for edge in swarm.edges] == [["handoff", *pair] for pair in NEXT.items()]
    assert sum(run.model_calls for run in (swarm, managed, broken)) == model.calls
    assert (swarm.input_tokens, swarm.output_tokens) == (10 * swarm.model_calls, 5 * swarm.model_calls)

    team, cases = actions.make_team(swarm.team, owner)
    assert (cases, lint.errors(lint.check(team.document))) == (3, [])
    assert team.document["nodes"]["stock"] == {"prompt": "You are stock.", "tools": ["look_up"]}
    assert {name: tool["reply"] for name, tool in team.document["tools"].items()} == {"look_up": "{item}: found"}
