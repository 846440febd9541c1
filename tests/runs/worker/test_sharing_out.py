"""Users share a worker's runs and a connection's calls fairly, and a cap counts the calls in flight."""

import asyncio
import re
import threading
from collections import Counter

import pytest

from designer.connections.actions import set_cap
from runs import dispatch, spend
from runs.actions import start_run
from runs.models import CallSlot, Run
from runs.worker import host as hosting
from runs.worker import metered
from runs.worker.host import Host
from runs.worker.local import LocalWorker
from runs.worker.sweeper import Sweeper, fair_share
from swarmstudio.engine.spec import Agent
from tests.runs.teams import SOLO, version_of
from tests.support.model_server import Gate, Say
from tests.support.runs import finish
from tests.support.waiting import wait_for

pytestmark = pytest.mark.django_db(transaction=True)

A_DOLLAR_A_CALL = (0, 200_000)


@pytest.fixture
def host(monkeypatch):
    monkeypatch.setattr(dispatch, "send", lambda run_id: True)
    host = Host(4)
    yield host
    host.stop()


def test_a_full_worker_still_takes_another_users_run(host, owner, stranger, model_server):
    model_server.answer(lambda seen: Say(gate=Gate()) if "Crowd" in seen.text else "Done.")
    version, model = version_of(owner, SOLO), model_server.connect()
    host.keep_running(Sweeper(host).share_out)
    for run in [start_run(owner, version, "Crowd", model=model) for _ in range(8)]:
        threading.Thread(target=host.carry_and_wait, args=[run.id], daemon=True).start()
    model_server.wait_for_requests(4)

    start_run(stranger, version_of(stranger, SOLO), "Mine", model=model)

    wait_for(Run.objects.filter(task="Mine", status="completed").exists)
    assert Counter(Run.objects.filter(task="Crowd").values_list("status", flat=True)) == {"running": 4, "queued": 4}


def test_each_user_leaves_headroom_for_the_next(host, owner, teammate, stranger):
    for user in (owner, teammate, stranger):
        version = version_of(user, SOLO)
        for _ in range(6):
            start_run(user, version, "Go.")

    taken = Run.objects.filter(id__in=fair_share(Counter({owner.id: 32}), 8))

    assert Counter(run.owner for run in taken) == {teammate: 4, stranger: 2}


def test_users_take_turns_at_a_connection(owner, stranger, model_server):
    gate = Gate()
    model_server.answer(lambda seen: Say("Done.", gate=gate))
    model = model_server.connect(max_calls=1)

    with LocalWorker() as worker:
        for count, user in enumerate([owner] * 5 + [stranger] * 2, 1):
            start_run(user, version_of(user, SOLO), f"<{user}>", model=model)
            wait_for(lambda count=count: CallSlot.objects.count() == count)
        gate.release()
        assert worker.wait(60)

    order = [re.search(r"<(owner|stranger)>", seen.text)[1] for seen in model_server.requests]
    assert order == ["owner", "owner", "stranger", "owner", "stranger", "owner", "owner"]


def test_runs_that_start_together_pass_a_monthly_cap_by_one_call_at_most(owner, model_server):
    model_server.answer(lambda seen: Say("Done.", delay=0.05))
    version, model = version_of(owner, SOLO), model_server.connect(price=A_DOLLAR_A_CALL)
    set_cap(owner, 2.5)
    runs = [start_run(owner, version, "Go.", model=model) for _ in range(10)]

    finish(*runs)

    assert Counter(run.reason for run in runs) == {"answered": 3, "max_cost": 7}
    assert (spend.this_month(owner.id), CallSlot.objects.count()) == (pytest.approx(3), 0)


def test_calls_far_below_a_cap_are_not_held_back(owner, model_server):
    gate = Gate()
    model_server.answer(lambda seen: Say("Done.", gate=gate))
    version, model = version_of(owner, SOLO), model_server.connect(price=(1, 2))
    set_cap(owner, 10)

    with LocalWorker():
        for _ in range(4):
            start_run(owner, version, "Go.", model=model)
        model_server.wait_for_requests(4)

    assert model_server.most_at_once == 4


def test_a_call_outside_a_run_is_charged_and_keeps_to_the_cap(owner, model_server):
    model_server.answer(lambda seen: "Done.")
    model = model_server.connect(price=A_DOLLAR_A_CALL)
    set_cap(owner, 0.5)

    first, second = (asyncio.run(metered.ask(owner, model, "helper", Agent(), "Go.")) for _ in range(2))

    assert (first.text, first.problem, spend.this_month(owner.id)) == ("Done.", None, pytest.approx(1))
    assert ("monthly cap" in second.problem, len(model_server.requests)) == (True, 1)


def test_a_service_that_fails_is_logged_and_started_again(host, caplog, monkeypatch):
    monkeypatch.setattr(hosting, "RESTART_SECONDS", 0)
    starts = []

    async def flaky():
        starts.append(1)
        if len(starts) == 1:
            raise KeyError("the first time")

    host.keep_running(flaky)

    wait_for(lambda: len(starts) == 2)
    assert "the first time" in caplog.text
