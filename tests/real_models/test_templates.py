"""Every template's cases through `swarmstudio eval`, on granite-4.0-350m. Run with --capture=no to see the figures.

A model this small fails many cases, so the shares are printed. What is asserted is the studio's own part.
What the model was sent and did is left in `events.jsonl`, in each test's studio folder under --basetemp.
"""

import json
import os
from collections import Counter

import pytest

from designer import gallery
from runs.models import Run
from runs.store import log
from swarmstudio.engine import teamfile

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(0)]

# Greedy, as the model's own generation_config.json has it. Ollama would otherwise penalise the copying of a name.
SETTINGS = {"temperature": 0, "repeat_penalty": 1, "max_tokens": int(os.environ.get("TEST_MODEL_TOKENS", "120"))}
BOUNDS = {"execution_timeout": 86_400, "node_timeout": 86_400, "max_model_calls": 5}
LIMITS = {"max_handoffs", "max_iterations", "repetitive_handoff", "max_model_calls"}
# The model invents addresses, and a test may not fetch them.
NO_WEB = {
    "kind": "fixed",
    "description": "Reads a web page and returns its text and links.",
    "parameters": {"type": "object", "properties": {"url": {"type": "string"}}, "required": ["url"]},
    "reply": "Error: The page answered 404 Not Found.",
}


def for_a_slow_machine(team):
    """Short replies, and no time limit: only the limits on turns and calls end a loop."""
    team["settings"] = team.get("settings", {}) | SETTINGS
    team["limits"] = team.get("limits", {}) | BOUNDS
    for node in team["nodes"].values():
        if node.get("kind") == "team":
            for_a_slow_machine(node)
        if "read_web_page" in node.get("tools", ()):
            team.setdefault("tools", {})["read_web_page"] = NO_WEB
    return team


@pytest.mark.parametrize("slug", gallery.PATTERNS)
def test_a_template_meets_no_model_error_and_calls_natively(granite, slug, make_studio, admin_user):
    variable, connection = ("OLLAMA_HOST", "ollama") if granite.provider == "ollama" else ("OPENAI_BASE_URL", "openai")
    studio = make_studio({variable: granite.url}, start=False)
    (studio.folder / "team.yaml").write_text(teamfile.dump(for_a_slow_machine(gallery.find(slug).document)))

    done = studio.command("eval", "team.yaml", slug, "--model", f"{connection}/granite", "--json")

    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    trials = [trial for case in report["cases"] for trial in case["cells"][0]["trials"]]
    last_runs = [Run.objects.get(id=trial["runs"][-1]) for trial in trials]
    endings = Counter(run.reason for run in last_runs if run.status != "completed")
    print(f"\n{slug} on {granite.connection}: {len(trials)} runs, {len(trials) - endings.total()} ended well, ", end="")
    print(f"{report['passed']} passed. Other endings: {dict(endings)}. Failed checks: {report['failed_checks']}.")
    events = [event for run in Run.objects.order_by("created") for event in log.read(run.id)]
    (studio.folder / "events.jsonl").write_text("".join(f"{event.model_dump_json()}\n" for event in events))
    assert not report["uncounted"]
    assert endings.keys() <= LIMITS
    # Only the call after an empty reply or a router's answer is held to a schema.
    modes = Counter(event.mode for event in events if event.type == "model_called")
    missed = [event for event in events if event.type == "notice" and event.kind in ("empty_reply", "must_hand_off")]
    assert modes["tools"] >= modes.total() - len(missed) > 0
    assert [event.error for event in events if event.type == "model_failed"] == []
