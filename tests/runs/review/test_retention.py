import pytest
from django.utils import timezone

from runs.models import Run
from runs.review import actions
from swarmstudio.accounts.models import AuditEntry
from swarmstudio.errors import Refused
from swarmstudio.jobs import registry


def after_a_sweep():
    registry.periodic_jobs()["review.retention"].work()
    return set(Run.objects.all())


def test_runs_are_kept_for_ever_by_default(stored):
    old = stored(days_ago=5000)
    assert after_a_sweep() == {old}


def test_only_runs_that_ended_before_the_period_go(stored, staff):
    expired = stored(days_ago=31)
    kept = {stored(days_ago=29), stored(days_ago=99, status="waiting"), stored(days_ago=99, ended=timezone.now())}
    actions.set_retention(staff, 30)
    assert after_a_sweep() == kept
    assert list(AuditEntry.objects.values_list("actor", "action", "run_id")) == [
        ("", "deleted", expired.id),
        ("staff", "retention", None),
    ]


def test_the_page_says_how_many_would_go_before_it_saves(as_staff, stored):
    stored(days_ago=31)
    assert "Save and delete 1 run" in as_staff.post("/review/retention/", {"days": 30}).text
    as_staff.post("/review/retention/", {"days": 3, "confirmed": 30})
    assert actions.retention_days() is None
    as_staff.post("/review/retention/", {"days": 30, "confirmed": 30})
    assert actions.retention_days() == 30
    as_staff.post("/review/retention/", {"days": ""})
    assert actions.retention_days() is None


def test_only_staff_set_a_period_and_never_none_at_all(staff, owner):
    with pytest.raises(Refused, match="from 1"):
        actions.set_retention(staff, 0)
    with pytest.raises(Refused, match="Only admins"):
        actions.set_retention(owner, 30)
