"""A schedule and a webhook on real workers that are killed. Set TRIGGER_KILLS for a longer trial."""

import os
import random
import time
from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook

from designer.toolshed.actions import allow_host
from runs.models import Run
from runs.notifications.actions import add_webhook
from runs.triggers import actions
from runs.triggers.models import Trigger
from tests.support.waiting import wait_for

KILLS = int(os.environ.get("TRIGGER_KILLS", "3"))
PERIOD = 2


@pytest.fixture
def start_worker(make_studio, redis_server):
    studio = make_studio({"REDIS_URL": redis_server.url, "SWARMSTUDIO_LEASE_SECONDS": "2"}, start=False)

    def start():
        worker = studio.spawn("worker")
        wait_for(lambda: "is ready" in worker.output or worker.poll() is not None, "a worker to start", 120)
        assert worker.poll() is None, worker.output
        return worker

    return start


@pytest.mark.timeout(300 + 30 * KILLS)
def test_each_time_fires_once_and_each_end_is_told_whoever_is_killed(start_worker, team, owner, website):
    chance, accepted = random.Random(20), []
    allow_host(f"127.0.0.1:{website.port}", "")
    secret = add_webhook(team, owner, website.url("/told", "127.0.0.1"), ["run.ended"], "")[1]
    workers = [start_worker(), start_worker()]

    def kill(index):
        workers[index].kill()
        workers[index].wait()

    def receive(request):
        event = Webhook(secret).verify(request.body, dict(request.headers))
        if len(website.requests) == 1:  # both workers die while this delivery is under way
            kill(0), kill(1)
            return None
        accepted.append((event["data"]["id"], request.headers["webhook-id"]))
        return "ok"

    website.serve("/told", receive)
    # Stored directly, since a user's schedule has no field for seconds. It has been overdue for an hour.
    trigger = Trigger.objects.create(
        team=team, kind="schedule", cron=f"*/{PERIOD} * * * * *", timezone="UTC", task="Go."
    )
    actions.schedule(trigger, timezone.now() - timedelta(hours=1))
    wait_for(lambda: all(worker.poll() is not None for worker in workers), "the first delivery")
    workers[:] = start_worker(), start_worker()
    for _ in range(KILLS):
        fired = Run.objects.count()
        wait_for(lambda fired=fired: Run.objects.count() > fired, "the schedule to go on")
        time.sleep(chance.uniform(0, PERIOD))
        kill(victim := chance.randrange(2))
        workers[victim] = start_worker()
    actions.change(team, owner, trigger.id, {"paused": True})

    runs = {str(run.id): int(run.created.timestamp()) // PERIOD for run in Run.objects.all()}
    wait_for(lambda: {run for run, _ in accepted} == set(runs), "every run's end to be told", 120)
    assert len(set(runs.values())) == len(runs) == Run.objects.filter(status="completed").count() > KILLS
    assert len(set(accepted)) == len(runs), "A delivery that is repeated keeps its id."
