import asyncio
import os
import time

import psutil
import pytest

from swarmstudio import bounded
from swarmstudio.bounded import Budget, OverBudget, pool
from tests.bounded import jobs

pytestmark = pytest.mark.slow

SECOND = Budget(1)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def test_results_and_errors_come_back_and_the_process_is_used_again():
    first = bounded.run(SECOND, os.getpid)
    with pytest.raises(ValueError, match="invalid literal"):
        bounded.run(SECOND, int, "x")
    assert bounded.run(SECOND, int, "ff", base=16) == 255
    assert bounded.run(SECOND, jobs.nested) == (first, first)
    assert first != os.getpid()


@pytest.mark.parametrize(
    ("job", "cause"), [(jobs.backtrack, "took more than 0.2 s"), (jobs.hoard, "needed more than 500 MB")]
)
def test_work_past_its_budget_is_ended_and_the_pool_goes_on(job, cause):
    with pytest.raises(OverBudget, match=cause):
        bounded.run(Budget(0.2), job)
    assert bounded.run(SECOND, abs, -1) == 1


def test_work_that_only_sleeps_is_ended_too(monkeypatch):
    monkeypatch.setattr(pool, "GRACE_SECONDS", 0)
    with pytest.raises(OverBudget, match="was stopped"):
        bounded.run(Budget(0.05), time.sleep, 600)


def test_a_process_has_neither_django_nor_the_studios_variables(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-hidden")
    has_django, variables = bounded.ProcessPool(1).run(SECOND, jobs.surroundings)
    assert not has_django
    assert "OPENAI_API_KEY" not in variables


async def test_an_idle_process_ends_and_another_takes_its_place(monkeypatch):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.01)
    own = bounded.ProcessPool(1)
    first = await own.arun(SECOND, os.getpid)
    await until(lambda: not psutil.pid_exists(first))
    assert await own.arun(SECOND, os.getpid) != first


async def test_one_users_jobs_leave_room_for_another_and_end_when_cancelled(tmp_path):
    own, file = bounded.ProcessPool(2), tmp_path / "pid"
    bounded.work_for("greedy")
    greedy = [asyncio.create_task(own.arun(SECOND, jobs.announce_and_sleep, file)) for _ in range(5)]
    await until(file.exists)
    bounded.work_for("other")
    assert await own.arun(SECOND, abs, -2) == 2
    for task in greedy:
        task.cancel()
    await until(lambda: not psutil.pid_exists(int(file.read_text())))


async def test_deferred_work_is_asked_for_again_once_it_is_ready():
    ready = asyncio.Event()
    deferred = bounded.Deferred(ready.set)
    with pytest.raises(bounded.NotReady), deferred:
        bounded.run(SECOND, abs, -3)
    await ready.wait()
    with deferred:
        assert bounded.run(SECOND, abs, -3) == 3
