"""A database that cannot be written is waited for and named. A wrong query is neither."""

import asyncio
import resource
import signal
import time

import httpx
import psutil
import pytest
from django.db import Error, connection, transaction

from runs.models import Run
from swarmstudio.database.connections import outage_of, retry_during_outage
from swarmstudio.database.outages import Outage
from tests.runs.teams import PAIR, SOLO
from tests.support.model_server import Gate, Say, handoff
from tests.support.waiting import wait_for


def execute(*statements):
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def test_a_wrong_query_is_not_retried(transactional_db):
    with pytest.raises(Error, match="nothing"):
        asyncio.run(asyncio.wait_for(retry_during_outage(execute, "SELECT nothing_here FROM runs_run"), 30))


def test_a_full_database_is_told_from_one_that_is_down(transactional_db):
    statements = {
        "sqlite": ["PRAGMA max_page_count = 1", "CREATE TABLE filler AS SELECT zeroblob(50000000)"],
        "postgresql": ["DO $$ BEGIN RAISE disk_full; END $$"],
    }
    with pytest.raises(Error) as raised, transaction.atomic():
        execute(*statements[connection.vendor])
    connection.close()
    assert outage_of(raised.value) is Outage.FULL


def test_while_nothing_can_be_written_everyone_is_told_and_runs_go_on_afterwards(make_studio, model_server):
    gate = Gate()
    model_server.script(Say(handoff("b"), gate=gate), "Done.")
    studio = make_studio(model_server.environment(), fresh=True)
    process, unlimited = psutil.Process(studio.process.pid), resource.RLIM_INFINITY
    with studio.api("chief", staff=True) as api:
        request = {
            "team": api.post("/api/v1/teams", json=PAIR).json()["id"],
            "task": "Go.",
            "model": "openai/test-model",
        }
        run = f"/api/v1/runs/{api.post('/api/v1/runs', json=request).json()['id']}"
        gate.wait_for_caller()

        process.rlimit(resource.RLIMIT_FSIZE, (1, unlimited))
        gate.release()

        wait_for(lambda: api.get("/healthz").status_code == 503)
        assert api.get("/healthz").json()["database"] == "cannot write"
        refused = api.post("/api/v1/runs", json=request)
        assert (refused.status_code, "disk may be full" in refused.text) == (503, True)
        page = httpx.get(f"{studio.url}/login/", trust_env=False)
        form = {"username": "chief", "password": "wrong", "csrfmiddlewaretoken": page.cookies["csrftoken"]}
        page = httpx.post(page.url, data=form, cookies=page.cookies, trust_env=False)
        assert (page.status_code, "disk may be full" in page.text) == (503, True)

        process.rlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))

        wait_for(lambda: api.get(run).json()["output"] == "Done.")
        assert "worker_slept" in api.get(f"{run}/events").text
        wait_for(lambda: api.get("/healthz").status_code == 200)


def test_a_frozen_studio_fails_no_run_for_the_time_that_it_lost(studio, owner, model_server):
    gate = Gate()
    model_server.script(Say("Done.", gate=gate))
    team = SOLO | {"model": model_server.connect(), "limits": {"execution_timeout": 3.5}}
    with studio.api(owner) as api:
        api.post("/api/v1/runs", json={"team": api.post("/api/v1/teams", json=team).json()["id"], "task": "Go."})
    gate.wait_for_caller()

    studio.process.send_signal(signal.SIGSTOP)
    time.sleep(4)  # the sleep itself, not a wait for something
    gate.release()
    studio.process.send_signal(signal.SIGCONT)

    run = wait_for(Run.objects.exclude(ended=None).first)
    assert (run.reason, run.events.filter(type="worker_slept").exists()) == ("answered", True)
