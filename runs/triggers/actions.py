"""Every change to a team's triggers. Only its owner makes them."""

import secrets
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from designer.actions import require_owner
from designer.models import Team
from runs.triggers import cron
from runs.triggers.models import Trigger
from swarmstudio.accounts.models import digest_of
from swarmstudio.engine import tasks
from swarmstudio.engine.graph import Graph
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox

FIRE = "triggers.fire"
MOST_TRIGGERS = 50


def triggers_of(team: Team, user: User) -> QuerySet[Trigger]:
    require_owner(team, user, "manage the triggers of")
    return team.triggers.all()


def trigger_or_404(team: Team, user: User, id: UUID, lock: bool = False) -> Trigger:
    triggers = triggers_of(team, user)
    if trigger := (triggers.select_for_update() if lock else triggers).filter(id=id).first():
        return trigger
    raise Http404("There is no such trigger.")


@transaction.atomic
def add(team: Team, user: User, kind: str, values: Mapping[str, Any]) -> tuple[Trigger, str]:
    """Also gives a webhook's path, which is stored only as a hash."""
    if triggers_of(team, user).count() >= MOST_TRIGGERS:
        raise Refused(f"A team can have {MOST_TRIGGERS} triggers. Delete one first.", 409, "too_many")
    trigger = Trigger(team=team, kind=kind, **values)
    _tidy_and_check(trigger)
    path = "" if trigger.is_schedule else _new_path(trigger)
    trigger.save()
    schedule(trigger, time_after(trigger, timezone.now()))
    return trigger, path


@transaction.atomic
def change(team: Team, user: User, id: UUID, values: Mapping[str, Any]) -> Trigger:
    """A time that is due stays so unless the times change. Those that pass during a pause are not made up for."""
    trigger = _unscheduled_and_locked(team, user, id)
    times = (trigger.cron, trigger.timezone, trigger.paused)
    for name, value in values.items():
        setattr(trigger, name, value)
    if values.keys() - {"paused"}:
        _tidy_and_check(trigger)
    trigger.save()
    is_same = times == (trigger.cron, trigger.timezone, trigger.paused)
    schedule(trigger, trigger.due if is_same else time_after(trigger, timezone.now()))
    return trigger


@transaction.atomic
def delete(team: Team, user: User, id: UUID) -> None:
    _unscheduled_and_locked(team, user, id).delete()


@transaction.atomic
def replace_address(team: Team, user: User, id: UUID) -> str:
    trigger = trigger_or_404(team, user, id, lock=True)
    if trigger.is_schedule:
        raise Refused("A schedule has no address.")
    path = _new_path(trigger)
    trigger.save()
    return path


def time_after(trigger: Trigger, moment: datetime) -> datetime | None:
    if trigger.paused or not trigger.is_schedule:
        return None
    return next(cron.times_after(trigger.cron, trigger.timezone, moment), None)


def schedule(trigger: Trigger, due: datetime | None) -> None:
    trigger.due = due
    trigger.save(update_fields=["due"])
    if due:
        outbox.add(FIRE, trigger.id, owner=trigger.team.owner_id, due=due)


def _unscheduled_and_locked(team: Team, user: User, id: UUID) -> Trigger:
    """Locks the job before the trigger, as a worker that fires it does."""
    trigger_or_404(team, user, id)
    outbox.cancel(FIRE, id)
    return trigger_or_404(team, user, id, lock=True)


def _new_path(trigger: Trigger) -> str:
    secret = secrets.token_urlsafe(32)
    trigger.digest, trigger.ending = digest_of(secret), secret[-4:]
    return f"/hooks/{secret}"


def _tidy_and_check(trigger: Trigger) -> None:
    trigger.inputs = {name: value for name, value in trigger.inputs.items() if value.strip()}
    if not trigger.is_schedule:
        if trigger.cron or trigger.timezone:
            raise Refused("Only a schedule has a cron expression and a time zone.")
        trigger.task = trigger.task.strip()
        tasks.check_size(trigger.task or "{body}", trigger.inputs)
        return
    trigger.cron, trigger.timezone = " ".join(trigger.cron.split()), trigger.timezone or "UTC"
    cron.check(trigger.cron, trigger.timezone)
    tasks.check_size(trigger.task, trigger.inputs)
    if trigger.team.published:
        tasks.check_inputs(Graph(trigger.team.published.spec), trigger.inputs)
