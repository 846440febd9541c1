"""Starting a trigger's run, and noting how that went."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from uuid import UUID

from django.db import IntegrityError, transaction
from django.http import Http404
from django.utils import timezone

from designer.access import published_version
from runs.access import TeamActor
from runs.actions import start_team_run
from runs.models import Run
from runs.triggers import actions, payload
from runs.triggers.models import Receipt, Trigger
from swarmstudio.accounts.models import digest_of
from swarmstudio.engine.graph import Graph
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox
from swarmstudio.json_values import json_digest

logger = logging.getLogger(__name__)

RECEIPTS_KEPT = timedelta(days=30)


def fire_due(trigger_id: str, problem: str = "") -> None:
    """In the transaction that holds the schedule's job, so the run and the next time are stored together or not at all.

    With a `problem`, this time is given up and only noted.
    """
    trigger = Trigger.objects.select_for_update().filter(id=trigger_id).first()
    if trigger is None or trigger.due is None:
        return
    if problem := problem or _why_not_started(trigger):
        logger.warning("A schedule of team %s started no run: %s", trigger.team_id, problem)
        if not trigger.problem:  # people are told once, and not at each time until it is fixed
            outbox.add("notifications.announce_missed_schedule", trigger.team_id, owner=trigger.team.owner_id)
        _note(trigger, problem)
    # From now, so that the times missed during downtime are all covered by this one.
    actions.schedule(trigger, actions.time_after(trigger, max(trigger.due, timezone.now())))


def _why_not_started(trigger: Trigger) -> str:
    """Starts its run. A deleted team starts none but keeps its times, so that it goes on if it is brought back."""
    try:
        with suppress(Http404):
            _start(trigger, trigger.task, trigger.inputs)
    except Refused as refusal:
        return refusal.message
    return ""


def run_now(trigger: Trigger) -> Run:
    if not trigger.is_schedule:
        raise Refused("A webhook runs when its address is posted to.")
    with _noting_refusals(trigger):
        return _start(trigger, trigger.task, trigger.inputs)


def webhook_or_404(secret: str) -> Trigger:
    live = Trigger.objects.filter(digest__gt="", team__deleted_at=None, team__owner__is_active=True)
    if trigger := live.filter(digest=digest_of(secret)).first():
        return trigger
    raise Http404("There is no such webhook. It may have been deleted, or given a new address.")


def receive(trigger: Trigger, posted: payload.Payload, key: str) -> UUID:
    """The run's id. A `key` that this trigger has had before gives that of the run then, even if it was deleted."""
    if trigger.paused:
        raise Refused("This webhook is paused.", 409, "paused")
    # The run's own key cannot tell a retry, once the trigger has been edited and makes another task of the same body.
    key_and_body = json_digest([key, posted.text]) if key else ""
    if key and (retried := trigger.receipts.filter(key=key_and_body).first()):
        return retried.run_id
    receipt = trigger.receipts.filter(key=digest_of(key)).first() if key else None
    if receipt and not Run.objects.filter(id=receipt.run_id).exists():
        return receipt.run_id
    with _noting_refusals(trigger):
        names = Graph(published_version(trigger.team).spec).inputs
        task, inputs = payload.task_and_inputs(posted, trigger.task, trigger.inputs, names)
        run = _start(trigger, task, inputs, f"{trigger.id} {digest_of(key)}" if key else None)
    if key and not receipt:
        Receipt.objects.filter(created__lt=timezone.now() - RECEIPTS_KEPT).delete()
        with suppress(IntegrityError), transaction.atomic():  # a retry came at once, or the trigger is gone
            for digest in (digest_of(key), key_and_body):
                trigger.receipts.create(key=digest, run_id=run.id)
    return run.id


def _start(trigger: Trigger, task: str, inputs: Mapping[str, str], key: str | None = None) -> Run:
    labels = {"trigger": str(trigger.id)}
    run = start_team_run(
        TeamActor(trigger.team), task, source=trigger.kind, inputs=inputs, metadata=labels, idempotency_key=key
    )
    Trigger.objects.filter(id=trigger.id).exclude(fired__gt=run.created).update(
        fired=run.created, last_run=run, problem=""
    )
    return run


@contextmanager
def _noting_refusals(trigger: Trigger) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        _note(trigger, refusal.message)
        raise


def _note(trigger: Trigger, problem: str) -> None:
    Trigger.objects.filter(id=trigger.id).update(fired=timezone.now(), last_run=None, problem=problem)
