import asyncio
import threading
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.db import transaction
from django.utils import timezone

from swarmstudio.jobs import outbox, registry
from swarmstudio.jobs.attempts import ClaimedJob
from swarmstudio.jobs.models import Job
from swarmstudio.jobs.registry import TryAgain, back_off, job, periodic
from swarmstudio.jobs.runner import JobRunner
from tests.support.waiting import wait_for

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def empty_registry(monkeypatch):
    registry.kinds()
    monkeypatch.setattr(registry, "_kinds", {})
    monkeypatch.setattr(registry, "_periodic", {})


@pytest.fixture
def done():
    attempts = []
    job("note")(attempts.append)
    return attempts


def drained():
    wait_for(lambda: not Job.objects.exists(), "the jobs to be done")


def test_a_job_exists_only_if_its_transaction_commits_and_once_for_each_key(done):
    with transaction.atomic():
        outbox.add("note", "rolled back")
        transaction.set_rollback(True)
    for text in ("old", "new"):
        outbox.add("note", 7, {"text": text})

    with JobRunner():
        drained()

    assert done == [registry.Attempt("7", {"text": "new"}, 1)]


def test_jobs_that_are_not_due_are_reserved_or_are_unknown_are_left_alone(done):
    outbox.add("note", "later", due=timezone.now() + timedelta(hours=1))
    outbox.add("note", "reserved", reserved=True)
    outbox.add("of a newer release", "unknown")
    outbox.add("note", "now")

    with JobRunner():
        wait_for(lambda: Job.objects.count() == 3)
    with JobRunner(only=("note", "reserved")):
        wait_for(lambda: Job.objects.count() == 2)

    assert [attempt.key for attempt in done] == ["now", "reserved"]


def test_a_failing_job_is_retried_and_then_given_up():
    given_up = []

    @job("fail", retries=(0, 3600), gave_up=lambda attempt, error: given_up.append((attempt.number, error)))
    def fail(attempt):
        raise TryAgain(f"No answer {attempt.number}.")

    outbox.add("fail", "x")
    with JobRunner():
        wait_for(Job.objects.filter(error="No answer 2.", worker="").exists)
        assert Job.objects.get().due > timezone.now() + timedelta(minutes=50)
        Job.objects.update(due=timezone.now())
        drained()

    assert given_up == [(3, "No answer 3.")]


def test_back_off_doubles_up_to_its_longest_and_lasts_as_long_as_asked():
    assert back_off(5, 30, timedelta(minutes=2)) == (5, 10, 20, 30, 30, 30)


def test_the_job_of_a_killed_worker_is_taken_up_and_that_worker_can_no_longer_do_it():
    @job("once", atomic=True)
    def once(attempt):
        Group.objects.create(name=f"attempt {attempt.number}")

    outbox.add("once", "x")
    Job.objects.claim("frozen", attempts=1)
    stale = ClaimedJob(Job.objects.get(), registry.kinds()["once"])
    Job.objects.update(expires=timezone.now() - timedelta(seconds=1))
    with JobRunner():
        drained()
    stale.run()

    assert [group.name for group in Group.objects.all()] == ["attempt 2"]


def test_a_job_that_keeps_killing_its_workers_is_given_up():
    heard = []
    job("deadly", retries=(0,), gave_up=lambda _, error: heard.append(error))(heard.append)
    outbox.add("deadly", "x")
    Job.objects.update(worker="dead", attempts=2, expires=timezone.now() - timedelta(seconds=1))

    with JobRunner():
        drained()

    assert heard == ["Its worker was lost during the last attempt."]


def test_a_schedule_fires_once_each_time_across_workers():
    @job("tick", atomic=True)
    def tick(attempt):
        count = attempt.arguments["count"]
        Group.objects.create(name=f"{count} {threading.get_ident()} {timezone.now()}")
        if count < 10:
            outbox.add("tick", attempt.key, {"count": count + 1})

    outbox.add("tick", "x", {"count": 1})
    with JobRunner(), JobRunner(), JobRunner():
        drained()

    assert sorted(int(group.name.split()[0]) for group in Group.objects.all()) == list(range(1, 11))


def test_slow_jobs_hold_up_no_other_owner_kind_or_periodic_job(done):
    release, began, ticks = threading.Event(), [], []
    job("slow", at_once=2)(lambda attempt: began.append(attempt.key) or release.wait(60))
    periodic("stuck", seconds=0.01)(lambda: release.wait(60))
    periodic("failing", seconds=0.01)(lambda: ticks.append(1) or 1 / 0)
    for number in range(5):
        outbox.add("slow", f"a{number}", owner="a")
    outbox.add("slow", "b0", owner="b")
    outbox.add("note", "x", owner="a")

    with JobRunner():
        wait_for(lambda: done and len(ticks) > 2 and len(began) >= 3)
        assert sorted(began) == ["a0", "a1", "b0"]
        release.set()
        drained()


def test_a_long_job_keeps_its_lease_until_it_is_cancelled(settings):
    settings.LEASE_SECONDS, stopped = 0.4, threading.Event()

    @job("long")
    async def long(_):
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    outbox.add("long", "x")
    with JobRunner():
        first = wait_for(lambda: Job.objects.get().expires)
        wait_for(lambda: Job.objects.get().expires > first + timedelta(seconds=0.4))
        assert Job.objects.get().attempts == 1
        outbox.cancel("long", "x")
        wait_for(stopped.is_set)
