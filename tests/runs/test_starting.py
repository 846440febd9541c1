import pytest
from django.http import Http404

from designer.actions import delete_team, freeze, publish, share
from designer.connections.models import SpendCap
from designer.toolshed.actions import save_secret
from runs import spend
from runs.actions import answer_run, cancel_run, start_run
from runs.models import Run, Thread
from runs.representation import run_json
from runs.store import log
from swarmstudio.engine.events import Answered
from swarmstudio.errors import Refused
from tests.runs.teams import PAIR, SOLO, version_of
from tests.support.model_server import Say, handoff
from tests.support.runs import finish

LOOK = {"kind": "http", "url": "https://api.test/look", "headers": {"Authorization": "{secret.KEY}"}}
WITH_SECRET = {"name": "Looker", "nodes": {"a": {"tools": ["look"]}}, "tools": {"look": LOOK}}
WITH_SERVER = WITH_SECRET | {"tools": {"look": {"kind": "mcp", "server": "files"}}}


def refusal(user, version, task="Go.", **options):
    runs, threads = Run.objects.count(), Thread.objects.count()
    with pytest.raises(Refused) as caught:
        start_run(user, version, task, **options)
    assert (Run.objects.count(), Thread.objects.count()) == (runs, threads)
    return caught.value


def test_a_new_run_is_queued_with_its_first_event(owner):
    run = start_run(owner, version_of(owner, SOLO), "Plan\0 a trip \ud800")

    shown = run_json(Run.objects.get())
    assert (shown["status"], shown["reason"], shown["dry_run"]) == ("queued", None, True)
    assert shown["usage"] == {"model_calls": 0, "input_tokens": None, "output_tokens": None}
    assert [(event.seq, event.task) for event in log.read(run.id)] == [(1, "Plan\ufffd a trip \ufffd")]


@pytest.mark.parametrize(
    ("document", "options", "cause"),
    [
        (SOLO, {"task": " \n"}, "empty"),
        (SOLO, {"task": "é" * 500_001}, "1 MB"),
        (SOLO, {"inputs": {"topic": "x" * 1_000_001}}, "1 MB"),
        (SOLO, {"model": "nowhere/big"}, "nowhere"),
        (SOLO, {"idempotency_key": "k" * 256}, "255"),
        (SOLO | {"inputs": {"topic": "What to research"}}, {}, "topic (What to research)"),
        (SOLO | {"limits": {"max_cost": 1}}, {}, "price"),
        (WITH_SECRET, {}, "KEY"),
        (WITH_SERVER, {}, "files"),
    ],
)
def test_what_cannot_run_is_refused_with_its_cause(owner, model_server, document, options, cause):
    model_server.connect(default=True)

    assert cause in refusal(owner, version_of(owner, document), **options).message


def test_a_dry_run_needs_no_secret_and_reaches_nothing(owner, run_now, website):
    team = WITH_SECRET | {"tools": {"look": LOOK | {"url": website.url("/look")}}}

    run = run_now(owner, team, model="dry-run")

    assert run.status == "completed"
    assert [event.error for event in log.read(run.id) if event.type == "tool_finished"] == [False]
    assert website.requests == []


def test_a_team_that_another_can_edit_needs_consent_for_secrets(owner, teammate, model_server):
    version = version_of(owner, WITH_SECRET)
    share(version.team, owner, "teammate")
    save_secret(teammate, "KEY", "api.test", "a secret value")

    assert refusal(teammate, version, model=model_server.connect()).code == "consent_needed"


def test_only_a_team_that_one_may_see_can_be_run(owner, stranger):
    version = version_of(owner, SOLO)
    with pytest.raises(Http404):
        start_run(stranger, version, "Go.")
    delete_team(version.team, owner)
    with pytest.raises(Http404):
        start_run(owner, version, "Go.")


def test_unfinished_runs_are_limited_but_evals_take_no_room(owner, settings):
    settings.MAX_UNFINISHED_RUNS = 2
    version = version_of(owner, SOLO)
    for _ in range(3):
        start_run(owner, version, "Go.", background=True)
    first, _ = start_run(owner, version, "Go."), start_run(owner, version, "Go.")

    assert refusal(owner, version).status == 429
    cancel_run(first, owner)
    assert start_run(owner, version, "Go.").status == "queued"


def test_a_key_starts_one_run_for_one_request_of_one_user(owner, teammate):
    version = version_of(owner, SOLO)
    share(version.team, owner, "teammate")
    first = start_run(owner, version, "Go.", idempotency_key="k")

    assert start_run(owner, version, "Go.", idempotency_key="k") == first
    assert refusal(owner, version, "Stay.", idempotency_key="k").code == "idempotency_key_reused"
    other = freeze(version.team, owner, PAIR)
    assert refusal(owner, other, idempotency_key="k").code == "idempotency_key_reused"
    assert start_run(owner, publish(other.team, owner, other), "Go.", idempotency_key="k") == first
    assert start_run(teammate, version, "Go.", idempotency_key="k") != first


def test_a_thread_takes_one_run_at_a_time_from_its_owner_for_its_team(owner, staff):
    version = version_of(owner, SOLO)
    share(version.team, owner, "staff")
    first = start_run(owner, version, "Go.")

    assert refusal(owner, version, thread=first.thread).status == 409
    cancel_run(first, owner)
    assert refusal(owner, version_of(owner, PAIR), thread=first.thread).code == "other_team"
    with pytest.raises(Http404):
        start_run(staff, version, "Go.", thread=first.thread)


def test_the_next_message_goes_to_the_active_agent_with_history_and_inputs(owner, run_now, model_server):
    model_server.connect(default=True)
    model_server.script(Say(handoff("b")), "Oslo is cold.", "Bring a coat.")
    team = PAIR | {"inputs": {"city": ""}}
    first = run_now(owner, team, "Tell me of {city}.", inputs={"city": "Oslo"})
    newer = freeze(first.team, owner, team | {"nodes": {"a": {}, "b": {"prompt": "You know {city} well."}}})

    second = run_now(owner, newer, "What to pack?", thread=str(first.thread_id))

    assert (second.thread_id, second.node_history) == (first.thread_id, ["b"])
    assert "You know Oslo well." in model_server.requests[2].system
    assert "Oslo is cold." in model_server.requests[2].text


def test_the_monthly_cap_ends_a_run_and_refuses_the_next_even_when_runs_are_deleted(owner, run_now, model_server):
    model_server.connect(default=True, price=(100_000, 0))
    model_server.script(Say(handoff("b")), Say(handoff("a")), "Never asked.")
    SpendCap.objects.create(user=owner, dollars=1.5)

    run = run_now(owner, PAIR)

    assert (run.status, run.reason, run.cost) == ("failed", "max_cost", pytest.approx(2))
    assert "monthly cap" in run.message
    version = run.version
    run.delete()
    assert spend.this_month(owner.id) == pytest.approx(2)
    assert refusal(owner, version).code == "monthly_cap"
    assert start_run(owner, version, "Go.", model="dry-run").dry_run


def test_a_cap_refuses_a_model_of_unknown_price_but_not_a_free_one(owner, run_now, model_server):
    unpriced, free = model_server.connect("paid"), model_server.connect("free", price=(0, 0))
    model_server.script("Done.")
    SpendCap.objects.create(user=None, dollars=0)

    run = run_now(owner, PAIR, model=free)

    assert run.status == "completed"
    assert refusal(owner, run.version, model=unpriced).code == "unknown_price"


def test_a_cap_that_comes_after_the_start_stops_a_model_of_unknown_price(owner, run_now, model_server):
    model_server.connect(default=True)
    asking = {"name": "T", "nodes": {"ask": {"kind": "human", "prompt": "Go?"}, "a": {}}}
    run = run_now(owner, asking | {"edges": [{"from": "ask", "to": "a", "kind": "flow"}]})
    SpendCap.objects.create(user=owner, dollars=100)

    finish(answer_run(run, owner, Answered(id=run.pending[0]["id"], text="Yes.")))

    run.refresh_from_db()
    assert (run.status, run.reason, model_server.requests) == ("failed", "max_cost", [])
    assert "price of mock/test-model is unknown" in run.message
