"""The store's rules, with the test in the place of the worker."""

import asyncio
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from runs.actions import answer_run, cancel_run, start_run
from runs.models import Lease
from runs.store import append, log, summary, writer
from runs.store import lease as leases
from runs.store.append import Append, Outcome
from runs.store.lease import LeaseLost
from runs.worker.sweeper import reclaim
from swarmstudio.engine import events as ev
from swarmstudio.engine.planner.plan import plan
from swarmstudio.engine.runner.journal import record
from tests.runs.teams import SIGN_OFF, SOLO, version_of
from tests.support.runs import finish


def next_append(run, lease, event):
    graph, state = log.graph_and_state(run)
    after = state.seq
    return Append(run, lease.epoch, after, [record(state, event)], summary.columns(graph, state))


def lose_worker():
    Lease.objects.update(expires=timezone.now() - timedelta(minutes=1))
    reclaim("sweeper", [])


def through_writer(*appends):
    async def write():
        pen = writer.Writer(asyncio.get_running_loop())
        try:
            return await asyncio.gather(*map(pen.append, appends), return_exceptions=True)
        finally:
            pen.close(60)

    return asyncio.run(write())


@pytest.fixture
def run(owner):
    return start_run(owner, version_of(owner, SOLO), "Go.")


@pytest.fixture
def asking(owner, transactional_db):
    """A run whose worker has stored a question and is about to store that it waits."""
    run = start_run(owner, version_of(owner, SIGN_OFF), "Go.")
    lease = leases.claim(run.id, "worker")
    event = ev.RunResumed()
    while event:
        append.write(next_append(run, lease, event))
        event = plan(*log.graph_and_state(run), timezone.now(), {})
    return run, next_append(run, lease, ev.RunWaiting())


def test_a_run_is_claimed_once(run):
    assert leases.claim(run.id, "first").worker == "first"
    assert leases.claim(run.id, "second") is None


def test_a_worker_that_lost_its_lease_can_write_and_renew_nothing(run):
    stale = leases.claim(run.id, "frozen")
    lose_worker()
    fresh = leases.claim(run.id, "other")

    with pytest.raises(LeaseLost):
        append.write(next_append(run, stale, ev.RunResumed()))
    assert (leases.renew("frozen", [run.id]), leases.renew("other", [run.id])) == ({run.id}, set())
    append.write(next_append(run, fresh, ev.RunResumed()))
    assert [event.seq for event in log.read(run.id)] == [1, 2]


def test_a_live_lease_is_left_alone(run):
    leases.claim(run.id, "worker")
    reclaim("sweeper", [])

    assert Lease.objects.get().worker == "worker"


def test_the_fifth_loss_without_progress_ends_the_run(run):
    for _ in range(5):
        run.refresh_from_db()
        assert not run.finished
        append.write(next_append(run, leases.claim(run.id, "worker"), ev.RunResumed()))
        lose_worker()

    run.refresh_from_db()
    assert (run.status, run.reason) == ("failed", "worker_lost")


def test_progress_forgives_earlier_losses(owner, asking):
    run, _ = asking
    Lease.objects.update(losses=4)

    append.write(next_append(run, Lease.objects.get(), ev.Answered(id="q1", text="Yes")))

    assert Lease.objects.get().losses == 0


@pytest.mark.parametrize(
    ("order", "status"),
    [
        (cancel_run, "cancelled"),
        (lambda run, user: answer_run(run, user, ev.Answered(id="q1", text="No")), "completed"),
    ],
)
def test_an_order_that_comes_just_before_the_run_waits_is_not_lost(owner, asking, order, status):
    run, waiting = asking
    order(run, owner)

    assert append.write(waiting) is Outcome.REQUEUED
    run.refresh_from_db()
    assert run.status == "queued"
    finish(run)
    assert run.status == status


def test_a_log_that_cannot_be_read_can_still_be_stopped(owner, run):
    run.events.update(body="{}")

    assert cancel_run(run, owner).status == "cancelled"


def test_a_bad_append_fails_alone(owner, run, transactional_db):
    other = start_run(owner, run.version, "Go.")
    bad, good = (next_append(one, leases.claim(one.id, "worker"), ev.RunResumed()) for one in (run, other))
    bad.summary["turns"] = "many"

    failed, stored = through_writer(bad, good)

    assert isinstance(failed, ValueError)
    assert stored is Outcome.GOES_ON
    assert (len(log.read(run.id)), len(log.read(other.id))) == (1, 2)


def test_a_commit_whose_answer_was_lost_is_not_stored_twice(run, transactional_db, monkeypatch):
    real, answers = writer.leased_transaction, [OperationalError("the connection broke")]

    @contextmanager
    def loses_its_first_answer():
        with real():
            yield
        if answers:
            raise answers.pop()

    monkeypatch.setattr(writer, "leased_transaction", loses_its_first_answer)

    assert through_writer(next_append(run, leases.claim(run.id, "worker"), ev.RunResumed())) == [Outcome.GOES_ON]
    assert [event.seq for event in log.read(run.id)] == [1, 2]
