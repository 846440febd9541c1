"""Faults in real processes. TEST_KILLS=100 gives the long form of the first test."""

import os
import random
import signal
import threading
import time

import pytest
import redis
from celery import Celery

from runs.dispatch import TASK
from runs.store.lease import MAX_LOSSES, QUARANTINE_LOSSES
from tests.runs.teams import lap_of, ring_model
from tests.support.model_server import Gate, Say
from tests.support.waiting import wait_for

KILLS = int(os.environ.get("TEST_KILLS", "3"))
PACE = 0.02
# For a worker that must not lose a run, however long the machine stalls.
PATIENT = {"SWARMSTUDIO_LEASE_SECONDS": "600"}


@pytest.fixture(autouse=True)
def paced(model_server):
    model_server.answer(ring_model(pace=PACE))


def hold_call(model_server):
    """The next call is silent until the gate that this gives is released."""
    gate = Gate()
    model_server.script(ring_model(gate=gate))
    return gate


def hold_laps(model_server, *laps):
    """Gives a gate for each lap, which no run passes until it is released. So no run can end before its fault."""
    gates = {lap: Gate() for lap in laps}
    model_server.answer(lambda seen: ring_model(pace=PACE, gate=gates.get(lap_of(seen)))(seen))
    return gates.values()


def freeze(worker):
    worker.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, worker.pid, os.WSTOPPED)


@pytest.mark.timeout(180 + 30 * KILLS)
def test_workers_killed_at_random_points(trial, website):
    dice = random.Random(9)
    website.serve("/book", lambda _: time.sleep(0.04) or "Booked.")
    worker = trial.worker()
    for _ in range(KILLS):
        unfinished = [id for id in list(trial.runs)[-20:] if trial.run(id)["status"] != "completed"]
        with trial.leading_to_calls(dice.randint(4, 12)):
            for _ in range(max(1, 4 - len(unfinished))):
                trial.start(laps=6)
        time.sleep(dice.uniform(0, 0.2))
        worker.kill()
        worker = trial.worker()
        # Five losses in a row would rightly end a run.
        wait_for(lambda: not trial.cluster.sql("SELECT 1 FROM runs_lease WHERE losses > 1 AND NOT waiting"))

    trial.check(cut_off_at_most=KILLS)
    assert any(sum(e["type"] == "run_resumed" for e in watcher.events) > 1 for watcher in trial.watchers.values())


def test_a_worker_frozen_past_its_lease_writes_and_books_nothing_when_it_wakes(trial, model_server):
    gate, frozen = hold_call(model_server), trial.worker()
    run = trial.start(laps=8)
    gate.wait_for_caller()
    freeze(frozen)
    gate.release()
    other = trial.worker(env=PATIENT)
    wait_for(lambda: len(trial.run(run)["node_history"]) > 1)

    frozen.send_signal(signal.SIGCONT)
    trial.check(cut_off_at_most=1)

    other.kill()
    trial.start(laps=1)
    trial.check(cut_off_at_most=1)


def test_a_worker_frozen_inside_a_transaction_does_not_keep_its_locks(trial, model_server):
    gate = hold_call(model_server)
    frozen, run = trial.worker(), trial.start(laps=12)
    gate.wait_for_caller()
    # Its next append queues behind our lock, and so is in the middle of its transaction when it freezes.
    with trial.cluster.transaction() as database:
        database.execute("SELECT 1 FROM runs_lease WHERE run_id = %s FOR UPDATE", [run])
        gate.release()
        wait_for(lambda: trial.cluster.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"))
        freeze(frozen)
    with trial.leading_to_calls(3):
        trial.worker(env=PATIENT)

    frozen.send_signal(signal.SIGCONT)

    trial.check(cut_off_at_most=1)


def test_redis_flushed_and_restarted(trial, model_server):
    trial.start(laps=1)
    with redis.Redis.from_url(trial.cluster.redis.url) as broker:
        assert broker.llen("celery") == 1
        broker.flushall()
    [until_it_is_down] = hold_laps(model_server, 7)
    trial.worker(env=PATIENT)
    with trial.leading_to_calls(3):
        trial.start(laps=10)

    trial.cluster.redis.stop()
    trial.start(laps=1)
    with trial.leading_to_calls(2):
        until_it_is_down.release()
    trial.cluster.redis.start()
    trial.check(cut_off_at_most=0)

    # Streamed text is never stored, so seeing it shows that the channel layer is back too.
    model_server.script(Say("Still here", pause=Gate()))
    watcher = trial.watchers[trial.start(laps=0)]
    wait_for(lambda: watcher.text == "Still here")
    assert {watcher.connections for watcher in trial.watchers.values()} == {1}


def test_postgresql_and_then_the_web_server_restarted(trial, model_server):
    until_postgres_is_back, until_the_web_server_is_back = hold_laps(model_server, 20, 25)
    trial.worker()
    with trial.leading_to_calls(6):
        for _ in range(3):
            trial.start(laps=25)
    wait_for(lambda: all(watcher.connections for watcher in trial.watchers.values()), "the viewers to connect")

    trial.cluster.postgres.stop()
    time.sleep(3)  # longer than a lease
    trial.cluster.postgres.start()
    with trial.leading_to_calls(6):
        until_postgres_is_back.release()
    trial.cluster.web.kill()
    trial.cluster.web.start()
    until_the_web_server_is_back.release()

    trial.check(cut_off_at_most=0)
    assert min(watcher.connections for watcher in trial.watchers.values()) > 1


def test_a_task_delivered_twice_and_a_full_worker(trial, model_server):
    gate = hold_call(model_server)
    trial.worker("--concurrency", "1", env=PATIENT)
    first = trial.start(laps=2)
    gate.wait_for_caller()
    second = trial.start(laps=2)
    with redis.Redis.from_url(trial.cluster.redis.url) as broker:
        time.sleep(1)
        assert (trial.run(second)["status"], broker.llen("celery")) == ("queued", 1)

    trial.worker(env=PATIENT)
    with (
        Celery(broker=trial.cluster.redis.url, set_as_current=False) as app,
        app.connection_for_write(trial.cluster.redis.url) as broker,
    ):
        for run in (first, second, first, second):
            app.send_task(TASK, [run], connection=broker, ignore_result=True)
    wait_for(lambda: trial.has_ended(second))
    gate.release()

    trial.check(cut_off_at_most=0)


def test_sigterm_hands_runs_over_without_waiting_for_the_lease(trial, model_server):
    gate, leaving = hold_call(model_server), trial.worker(env=PATIENT)
    trial.start(laps=2)
    gate.wait_for_caller()
    trial.worker(env=PATIENT)

    leaving.terminate()

    assert leaving.wait(60) == 0
    trial.check(cut_off_at_most=1)
    assert "Traceback" not in leaving.output


def test_a_run_that_kills_its_workers_is_lost_and_its_neighbour_is_not(trial, model_server):
    """The neighbour's call is as slow as can be: it is cut off whenever the two share a worker."""
    answer, poison_called, neighbour_called = ring_model(), threading.Semaphore(0), threading.Semaphore(0)

    def both_are_trusted():
        return len(trial.workers) <= QUARANTINE_LOSSES

    def model(seen):
        if "poison" in seen.text:
            poison_called.release()
            return Say(gate=Gate())
        # A dead worker's name stays on a lease until it lapses, so only the same name twice is sharing.
        shared = both_are_trusted() or trial.cluster.sql(
            "SELECT 1 FROM runs_lease WHERE worker != '' AND run_id IN (%s, %s) GROUP BY worker HAVING count(*) = 2",
            poison,
            neighbour,
        )
        neighbour_called.release()
        return Say(gate=Gate()) if shared else answer(seen)

    model_server.answer(model)
    poison, neighbour = trial.start(0, "poison"), trial.start(0)
    for _ in range(MAX_LOSSES):
        worker = trial.worker()
        assert poison_called.acquire(timeout=60)
        if both_are_trusted():
            assert neighbour_called.acquire(timeout=60)
        worker.kill()
    trial.worker()

    wait_for(lambda: trial.has_ended(poison))
    assert trial.run(poison)["reason"] == "worker_lost"
    del trial.runs[poison]
    model_server.requests[:] = [seen for seen in model_server.requests if "poison" not in seen.text]
    trial.check(cut_off_at_most=MAX_LOSSES)
    assert sum(event["type"] == "run_resumed" for event in trial.events(neighbour)) > QUARANTINE_LOSSES
