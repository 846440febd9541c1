from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from runs.actions import answer_run, expire_approval
from runs.inspector.answered import why_dropped
from runs.store import log
from swarmstudio.engine import lint
from swarmstudio.engine.events import Answered
from swarmstudio.jobs.models import Job
from swarmstudio.jobs.runner import JobRunner
from tests.runs.guests.conftest import clerk, desk
from tests.support.runs import finish
from tests.support.waiting import wait_for

YES = Answered(id="q1", approve=True)
TOO_LATE = "Done: Nobody approved this call before its deadline, so it did not run."


@pytest.fixture
def waiting(run_now, owner, model_server):
    model_server.answer(clerk)
    model_server.connect(default=True)
    return lambda seconds: run_now(owner, desk(approval_timeout=seconds), "refund")


def test_an_approval_is_refused_at_its_deadline_and_the_run_goes_on(waiting):
    run = waiting(0.2)
    with JobRunner():
        wait_for(lambda: run.refresh_from_db() or run.status == "queued", "the refusal")
    finish(run)
    assert (run.status, run.output.replace("Error: ", "")) == ("completed", TOO_LATE)
    assert not run.events.filter(type="tool_started").exists()


def test_a_late_approval_does_not_count_even_if_no_worker_has_refused_it(waiting, owner):
    run = waiting(0.001)
    answer_run(run, owner, YES)
    assert "its deadline had passed" in why_dropped(run, YES)
    finish(run)
    assert run.output.replace("Error: ", "") == TOO_LATE


def test_an_approval_in_time_stands(waiting, owner):
    run = waiting(3600)
    answer_run(run, owner, YES)
    expire_approval(run.id, "q1")
    finish(run)
    expire_approval(run.id, "q1")
    assert run.output == "Done: Refunded."


def test_the_approver_is_shown_the_deadline(waiting, owner, client):
    run = waiting(3600)
    deadline = log.select(run.id, type="asked")[0].at + timedelta(hours=1)
    client.force_login(owner)
    pending = client.get(f"/api/v1/runs/{run.id}").json()["pending"]
    assert datetime.fromisoformat(pending[0]["deadline"]) == deadline > timezone.now()
    assert Job.objects.get(kind="runs.expire_approval").due == deadline
    assert f'Refused if not approved by <b><time datetime="{deadline.isoformat()}"' in client.get("/needs-you/").text


def test_an_approval_with_no_deadline_waits(waiting):
    assert "deadline" not in waiting(None).pending[0]
    assert not Job.objects.exists()


def test_a_deadline_without_an_approval_is_warned_of():
    problems = lint.check(desk(approval=False, approval_timeout=60))
    assert [problem.code for problem in problems if "approval_timeout" in problem.message] == ["unused_key"]
