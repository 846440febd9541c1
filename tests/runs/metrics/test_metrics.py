from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from designer.actions import create_team
from runs import actions
from runs.metrics import exposition, tallies
from runs.metrics.models import Tally
from runs.models import Run
from runs.worker import metered
from swarmstudio.engine.events import ModelFailed, RunEnded
from swarmstudio.engine.forks import Change
from swarmstudio.engine.spec import Agent
from tests.support.model_server import Fail, Say, call, handoff
from tests.support.runs import finish

DESK = {
    "name": "Desk",
    "nodes": {"front": {"prompt": "Route.", "tools": ["ask_user"]}, "back": {"prompt": "Answer."}},
    "edges": [{"from": "front", "to": "back"}],
}


@pytest.fixture
def model(model_server, transactional_db):
    return model_server.connect(price=(1000, 2000), default=True)


@pytest.fixture
def read(transactional_db):
    """The sum of the samples with that name and those labels, as Prometheus's own parser reads them."""

    def value(name, **labels):
        samples = [s for family in text_string_to_metric_families(exposition.text().decode()) for s in family.samples]
        found = [s.value for s in samples if s.name == f"swarmstudio_{name}" and labels.items() <= s.labels.items()]
        assert found, f"no {name} with {labels}"
        return sum(found)

    return value


def test_runs_calls_tokens_and_spend_are_counted_and_outlast_their_runs(run_now, owner, model, model_server, read):
    assert read("runs_ended_total", status="failed", reason="model_error") == 0
    model_server.script(Fail(429, headers={"Retry-After": "0"}), Say(handoff("back"), delay=0.3), "Done.", Fail(400))
    for run in (run_now(owner, DESK), run_now(owner, DESK)):
        actions.delete_run(run, owner)
    tallies.merge()
    assert Tally.objects.count() == 1
    assert read("runs_ended_total", status="completed", reason="answered", kind="interactive") == 1
    assert read("runs_ended_total", status="failed", reason="model_error") == 1
    assert [read("model_calls_total", model=model, outcome=each) for each in ("replied", "failed")] == [2, 2]
    assert [read("model_tokens_total", model=model, type=each) for each in ("input", "output")] == [20, 10]
    assert read("spend_dollars_total", model=model) == pytest.approx(0.04)
    for histogram in ("model_call_seconds", "model_first_token_seconds"):
        assert read(f"{histogram}_count") == read(f"{histogram}_bucket", le="+Inf") == 2
        assert read(f"{histogram}_bucket", le="0.25") <= 1
        assert read(f"{histogram}_sum") >= 0.3


def test_a_fork_counts_only_its_own_calls(run_now, owner, model, model_server, read):
    model_server.script(Say(handoff("back")), "Done.", "Done again.")
    finish(actions.fork_run(run_now(owner, DESK), owner, Change(turn=1)))
    assert (read("runs_ended_total"), read("model_calls_total")) == (2, 3)


def test_a_run_that_is_stopped_while_it_waits_counts_the_calls_it_made(run_now, owner, model, model_server, read):
    model_server.script(Say(call("ask_user", question="Which?")))
    run = run_now(owner, DESK)
    assert read("runs", status="waiting") == 1
    actions.cancel_run(run, owner)
    assert (read("runs"), read("runs_ended_total", status="cancelled"), read("model_calls_total")) == (0, 1, 1)


def test_a_call_outside_any_run_is_counted(owner, model, model_server, read):
    model_server.script("Fine.")
    async_to_sync(metered.ask)(owner, model, "judge", Agent(prompt="Judge."), "Is it fine?")
    assert read("spend_dollars_total", model=model) == pytest.approx(0.02)
    assert (read("model_call_seconds_count", model=model), read("runs_ended_total")) == (1, 0)


def test_the_queue_has_its_length_and_age_and_no_query_reads_ended_runs(owner, read):
    version = create_team(owner, DESK, publish=True).published
    for background in (False, False, True):
        actions.start_run(owner, version, "Help.", background=background)
    Run.objects.filter(background=False).update(created=timezone.now() - timedelta(minutes=5))
    assert [read("runs", status="queued", kind=kind) for kind in ("interactive", "background")] == [2, 1]
    with CaptureQueriesContext(connection) as queries:
        assert read("queue_oldest_seconds", kind="interactive") >= 300
    about_runs = [query["sql"] for query in queries if '"runs_run"' in query["sql"] or "eventrow" in query["sql"]]
    assert about_runs
    assert all("IN ('queued', 'running', 'waiting')" in sql for sql in about_runs)


def test_model_names_stay_text_and_are_bounded_in_number(read):
    odd = 'a"} 1\nswarmstudio_runs{\\'
    for name in [odd, *(f"typo/{number}" for number in range(tallies.MOST_MODELS + 20))]:
        tallies.add_calls([(None, ModelFailed(turn=1, kind="fatal", model=name))])
    before = read("model_calls_total", model="other")
    tallies.merge()
    assert (before, read("model_calls_total", model="other"), read("model_calls_total", model=odd)) == (21, 21, 1)


def test_workers_that_count_and_merge_at_once_lose_nothing_and_no_total_falls(transactional_db):
    def work(_):
        seen = []
        for _ in range(15):
            tallies.add_run(RunEnded(status="completed", reason="answered"), False, [])
            tallies.merge()
            seen.append(tallies.totals().runs["interactive"]["completed answered"])
        connection.close()
        return seen

    with ThreadPoolExecutor(4) as workers:
        assert all(seen == sorted(set(seen)) for seen in workers.map(work, range(4)))
    assert tallies.totals().runs["interactive"]["completed answered"] == 60
