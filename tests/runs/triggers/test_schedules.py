from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
from django.utils import timezone

from designer import actions as teams
from runs.models import Run
from runs.triggers import actions, cron, firing, jobs
from runs.triggers.models import Trigger
from swarmstudio.jobs import outbox
from swarmstudio.jobs.models import Job
from swarmstudio.jobs.registry import Attempt
from tests.runs.triggers.conftest import BRIEFER

DAILY = {"kind": "schedule", "cron": "0 9 * * *", "timezone": "Asia/Tokyo", "task": "Brief me."}


@pytest.fixture
def daily(add):
    return Trigger.objects.get(id=add(**DAILY, inputs={"topic": "tea"}).json()["id"])


def next_job():
    return Job.objects.filter(kind=actions.FIRE).values_list("due", flat=True).first()


def fall_due(trigger, ago=timedelta(0)):
    actions.schedule(trigger, timezone.now() - ago)
    outbox.do_now(actions.FIRE, trigger.id)
    trigger.refresh_from_db()


@pytest.mark.parametrize(
    ("expression", "after", "expected"),
    [
        # Berlin's clocks skip 02:00 to 03:00 on 29 March, and repeat that hour on 25 October.
        ("30 2 * * *", "03-28 12:00", ["03-29 01:00", "03-30 00:30"]),
        ("0,30 2,3 * * *", "03-28 12:00", ["03-29 01:00", "03-29 01:30"]),
        ("30 2 * * *", "10-24 12:00", ["10-25 00:30", "10-26 01:30"]),
        ("30 2 * * *", "10-25 01:10", ["10-26 01:30", "10-27 01:30"]),
        ("@hourly", "10-24 23:30", ["10-25 00:00", "10-25 01:00", "10-25 02:00"]),
    ],
)
def test_a_time_comes_once_when_the_clocks_change(expression, after, expected):
    moment, one_by_one = datetime.fromisoformat(f"2026-{after}Z"), []
    together = list(islice(cron.times_after(expression, "Europe/Berlin", moment), len(expected)))
    for _ in expected:
        one_by_one.append(moment := next(cron.times_after(expression, "Europe/Berlin", moment)))
    assert [f"{time:%m-%d %H:%M}" for time in one_by_one] == expected
    assert together == one_by_one


def test_a_schedule_gives_its_next_times(add):
    times = [datetime.fromisoformat(time) for time in add(**DAILY).json()["next"]]
    assert [time.astimezone(UTC).hour for time in times] == [0, 0, 0]
    assert timezone.now() < times[0] == next_job() == times[1] - timedelta(days=1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cron": "61 * * * *"}, "Bad minute"),
        ({"cron": "* * * * * *"}, "five fields"),
        ({"cron": ""}, "five fields"),
        ({"cron": "0 0 31 2 *"}, "Bad day-of-month"),
        ({"cron": "0 0 */30 2 1#2"}, "No date matches"),
        ({"timezone": "Mars/Olympus"}, "not a time zone"),
        ({"task": " "}, "task is empty"),
        ({"kind": "webhook"}, "Only a schedule"),
    ],
)
def test_a_schedule_that_cannot_work_is_refused(add, change, cause):
    answer = add(**DAILY | change)
    assert (answer.status_code, cause in answer.json()["error"]["message"]) == (400, True)
    assert not Trigger.objects.exists()


def test_after_downtime_it_fires_once(daily):
    fall_due(daily, ago=timedelta(days=10))
    run = Run.objects.get()
    assert (run.task, run.source, run.for_team, daily.last_run) == ("Brief me.", "schedule", True, run)
    assert '"topic":"tea"' in run.events.get().body
    assert timezone.now() < next_job() == daily.due <= timezone.now() + timedelta(days=1)


def test_a_run_that_is_refused_is_shown_and_the_schedule_goes_on(daily, team, owner, client, add):
    needier = teams.freeze(team, owner, BRIEFER | {"inputs": {"topic": "", "city": "Where?"}})
    team.published = needier
    team.save()
    fall_due(daily)
    assert "needs a value for: city" in client.get(f"/teams/{team.id}/use/").text
    assert (Run.objects.exists(), next_job() > timezone.now()) == (False, True)
    assert add(**DAILY).json()["error"]["code"] == "missing_input"


def test_a_fault_of_ours_loses_one_time_and_not_the_schedule(daily):
    outbox.cancel(actions.FIRE, daily.id)
    jobs.skip_this_time(Attempt(str(daily.id)), "a bug")
    daily.refresh_from_db()
    assert ("failed to start" in daily.problem, next_job()) == (True, daily.due)


def test_a_deleted_team_starts_nothing_until_it_is_brought_back(daily, team, owner):
    teams.delete_team(team, owner)
    fall_due(daily)
    assert not Run.objects.exists()
    teams.undelete_team(team, owner)
    fall_due(daily)
    assert Run.objects.count() == 1


def test_an_edit_keeps_a_time_that_is_due_and_a_pause_drops_it(daily, team, owner):
    actions.schedule(daily, overdue := timezone.now() - timedelta(minutes=1))
    actions.change(team, owner, daily.id, {"task": "Brief me again."})
    assert next_job() == overdue
    actions.change(team, owner, daily.id, {"paused": True})
    firing.fire_due(daily.id)
    assert (next_job(), Run.objects.exists()) == (None, False)
    actions.change(team, owner, daily.id, {"paused": False})
    assert next_job() > timezone.now()
    actions.delete(team, owner, daily.id)
    assert next_job() is None


def test_a_copy_or_an_export_has_no_trigger(daily, team, client):
    assert client.post(f"/api/v1/teams/{team.id}/duplicate").status_code == 201
    assert "Brief me" not in client.get(f"/api/v1/teams/{team.id}/export").text
    assert Trigger.objects.get().team == team
