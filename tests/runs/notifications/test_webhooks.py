import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core import serializers
from django.db import connection
from django.utils import timezone
from standardwebhooks import Webhook

from designer.actions import freeze, publish
from designer.toolshed.actions import allow_host
from runs.access import TeamActor
from runs.actions import answer_run, cancel_run, delete_run, start_team_run
from runs.models import Run
from runs.notifications import delivery, jobs
from runs.notifications.models import Delivery
from runs.representation import run_json
from runs.worker.local import LocalWorker
from swarmstudio.engine.events import Answered
from swarmstudio.jobs.models import Job
from tests.runs.guests.conftest import ask
from tests.runs.notifications.conftest import work_off
from tests.support.model_server import Fail, Gate, Say
from tests.support.runs import finish

EVERY = ["run.waiting", "run.failed", "run.ended"]


@pytest.fixture
def subscribe(client, owner, team, website):
    client.force_login(owner)
    allow_host(f"api.test:{website.port}", "")

    def add(events=EVERY, url=None):
        body = {"url": url or website.url("/told"), "events": events}
        return client.post(f"/api/v1/teams/{team.id}/webhooks", body, "application/json")

    return add


def told(website):
    work_off()
    return [json.loads(request.body) for request in website.requests]


def test_each_event_is_signed_and_has_the_run_as_it_was_then(subscribe, team, owner, website):
    verifier = Webhook(subscribe().json()["secret"])
    run = ask(TeamActor(team), "refund")
    waiting = run_json(run)
    finish(answer_run(run, owner, Answered(id="q1", approve=True)))
    work_off()
    bodies = [verifier.verify(request.body, dict(request.headers)) for request in website.requests]
    assert [(body["type"], body["data"]) for body in bodies] == [("run.waiting", waiting), ("run.ended", run_json(run))]
    assert bodies[1]["timestamp"] == bodies[1]["data"]["ended"]
    assert set(Delivery.objects.values_list("status", flat=True)) == {"delivered"}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (["run.failed"], ["run.failed failed"]),
        (["run.ended"], ["run.ended cancelled", "run.ended failed"]),
        (EVERY, ["run.waiting waiting", "run.ended cancelled", "run.failed failed", "run.ended failed"]),
    ],
)
def test_only_the_chosen_events_of_the_teams_runs_are_sent(subscribe, team, model, website, run_now, events, expected):
    subscribe(events)
    run_now(team.owner, team.published, "A run of the owner's own.")
    cancel_run(ask(TeamActor(team), "refund"), team.owner)
    model.answer(lambda _: Fail(400, "No."))
    ask(TeamActor(team), "Hello.")
    assert [f"{body['type']} {body['data']['status']}" for body in told(website)] == expected


def test_a_question_is_told_at_once_while_another_branch_works_and_only_once(subscribe, team, owner, model, website):
    subscribe()
    nodes = {"start": {"kind": "reply", "text": "Go."}, "ok": {"kind": "human", "prompt": "Go on?"}, "slow": {}}
    edges = [{"from": "start", "to": to, "kind": "flow"} for to in ("ok", "slow")]
    publish(team, owner, freeze(team, owner, {"name": "Side by side", "nodes": nodes, "edges": edges}))
    model.script(Say("Done.", gate=(gate := Gate())))
    with LocalWorker() as worker, ThreadPoolExecutor() as elsewhere:
        start_team_run(TeamActor(team), "Hello.", source="api")
        early = elsewhere.submit(_told_before, gate, website)
        worker.wait()

    [sent] = early.result()
    assert (sent["type"], sent["data"]["status"]) == ("run.waiting", "running")
    assert [asked["prompt"] for asked in sent["data"]["pending"]] == ["Go on?"]
    assert (Run.objects.get().status, told(website)) == ("waiting", [sent])


def _told_before(gate, website):
    try:
        gate.wait_for_caller()
        return told(website)
    finally:
        gate.release()
        connection.close()


def test_it_is_retried_for_a_day_under_one_id_and_can_then_be_sent_again(subscribe, team, website, client):
    subscribe()
    website.serve("/told", status=503)
    ask(TeamActor(team), "Hello.")
    work_off()
    assert Job.objects.get().due < timezone.now() + timedelta(seconds=9)
    assert sum(jobs.RETRIES) >= 24 * 3600
    for _ in jobs.RETRIES:
        work_off()
    [logged] = client.get(f"/api/v1/teams/{team.id}/deliveries").json()["items"]
    assert (logged["status"], logged["attempts"]) == ("failed", len(jobs.RETRIES) + 1)
    assert (logged["problem"], Job.objects.exists()) == ("It answered HTTP 503.", False)

    website.serve("/told", "x" * 5_000_000)
    assert client.post(f"/api/v1/teams/{team.id}/deliveries/{logged['id']}/send").status_code == 202
    work_off()
    assert Delivery.objects.get().status == "delivered"
    assert len({(request.headers["webhook-id"], request.body) for request in website.requests}) == 1


def test_a_private_address_gets_nothing_and_a_redirect_is_not_followed(subscribe, team, website):
    subscribe(url=website.url("/private", "other.test"))
    subscribe()
    website.serve("/told", status=302, Location=website.url("/moved"))
    ask(TeamActor(team), "Hello.")
    work_off()
    private, moved = Delivery.objects.order_by("subscription__created")
    assert [request.target for request in website.requests] == ["/told"]
    assert "private, loopback or link-local" in private.problem
    assert ("Redirects are not followed" in moved.problem, moved.status) == (True, "pending")


def test_nothing_of_a_deleted_run_is_kept_or_sent(subscribe, team, owner, website):
    subscribe()
    website.serve("/told", lambda received: received.body, status=500)
    sent = ask(TeamActor(team), "Plantedword.")
    work_off()
    unannounced = ask(TeamActor(team), "Plantedword.")
    assert "Plantedword" not in serializers.serialize("json", [*Delivery.objects.all(), *Job.objects.all()])
    for run in (sent, unannounced):
        delete_run(run, owner)
    assert (len(told(website)), Delivery.objects.exists()) == (1, False)
    assert not Job.objects.filter(kind__startswith="notifications").exists()


def test_a_deactivated_owners_webhook_gets_nothing(subscribe, team, owner, website):
    subscribe()
    ask(TeamActor(team), "Hello.")
    owner.is_active = False
    owner.save()
    assert (told(website), Delivery.objects.get().status) == ([], "failed")


def test_the_log_keeps_thirty_days(subscribe, team):
    subscribe()
    for _ in range(2):
        ask(TeamActor(team), "Hello.")
    work_off()
    newer, older = Delivery.objects.all()
    Delivery.objects.filter(id=older.id).update(created=timezone.now() - timedelta(days=31))
    delivery.delete_old()
    assert Delivery.objects.get() == newer


@pytest.mark.parametrize("body", [{"url": "ftp://api.test"}, {"url": "http://"}, {"events": []}, {"events": ["run"]}])
def test_a_webhook_that_cannot_work_is_refused(subscribe, team, body):
    assert (subscribe(**body).status_code, team.subscriptions.exists()) == (400, False)
