"""From a run that has asked something or ended to a delivery for each subscription, and one attempt at a delivery."""

from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from django.db.models import F, Max
from django.utils import timezone

from designer.toolshed.supply import allowed_hosts
from runs.models import Run
from runs.notifications import channels, messages, webhooks
from runs.notifications.models import Delivery, RunEvent, Subscription
from swarmstudio import bounded, vault
from swarmstudio.database.connections import give_back_connection
from swarmstudio.jobs import outbox
from swarmstudio.jobs.registry import TryAgain
from swarmstudio.text import shorten, storable

TO_WEBHOOK, TO_CHANNEL = "notifications.webhook", "notifications.channel"
KEPT_FOR = timedelta(days=30)
_DELETIONS_AT_A_TIME = 1000


def announce(run_id: str, seq: int, status: str, at: datetime) -> None:
    # Locked, so that it is not deleted before its deliveries are stored.
    run = Run.objects.select_for_update(no_key=True).filter(id=run_id).first()
    if run is None:
        return
    told = _told_of_the_last_question(run, seq) if status == "waiting" else []
    for subscription in run.team.subscriptions.exclude(id__in=told).select_for_update(no_key=True):
        events = [event for event in _events_of(status) if event in subscription.events]
        if subscription.channel_id:
            # People get one message for a failure, and none for a question that a guest will answer.
            is_for_guest = status == "waiting" and run.guest and not messages.for_staff(messages.run_at(run, seq))
            events = [] if is_for_guest else events[:1]
        for event in events:
            queue(Delivery.objects.create(subscription=subscription, event=event, run=run, seq=seq, created=at))


def _told_of_the_last_question(run: Run, seq: int) -> list[UUID]:
    """A question is told when it is asked, and not again when the run's other branches come to a stop."""
    asked = run.events.filter(type="asked", seq__lte=seq).aggregate(last=Max("seq"))["last"] or 0
    since = Delivery.objects.filter(run=run, event=RunEvent.WAITING, seq__gte=asked)
    return list(since.values_list("subscription", flat=True))


def announce_missed_schedule(team_id: UUID) -> None:
    """Only to channels: a webhook's receiver expects a run."""
    for subscription in Subscription.objects.select_for_update(no_key=True).filter(team=team_id, channel__isnull=False):
        if {RunEvent.FAILED, RunEvent.ENDED} & set(subscription.events):
            queue(Delivery.objects.create(subscription=subscription, event=Delivery.MISSED_SCHEDULE))


def _events_of(status: str) -> list[RunEvent]:
    return {"waiting": [RunEvent.WAITING], "failed": [RunEvent.FAILED, RunEvent.ENDED]}.get(status, [RunEvent.ENDED])


def queue(delivery: Delivery) -> None:
    subscription = delivery.subscription
    outbox.add(TO_CHANNEL if subscription.channel_id else TO_WEBHOOK, delivery.id, owner=subscription.team.owner_id)


def attempt(id: str) -> None:
    """Raises TryAgain if it did not arrive."""
    delivery = Delivery.objects.select_related("subscription__channel", "run").filter(id=id).first()
    if delivery is None:
        return
    if not delivery.subscription.team.owner.is_active:
        give_up(id, "The team’s owner is deactivated.")
        return
    noted = {"attempts": F("attempts") + 1, "attempted": timezone.now()}
    try:
        _send(delivery, delivery.subscription)
    except (TryAgain, channels.ChannelFault) as fault:
        Delivery.objects.filter(id=id).update(problem=shorten(storable(str(fault)), 500), **noted)
        # The job's row outlives a run that is deleted, so it is given no words of the receiver's.
        raise TryAgain("It did not arrive.") from None
    Delivery.objects.filter(id=id).update(status=Delivery.Status.DELIVERED, problem="", **noted)


def _send(delivery: Delivery, subscription: Subscription) -> None:
    bounded.work_for(subscription.team.owner_id)
    if subscription.channel:
        send = partial(channels.send, subscription.channel.url, messages.for_channel(delivery))
    else:
        secret = vault.unseal(subscription.sealed_secret)
        send = partial(webhooks.post, subscription.url, secret, delivery.id, messages.for_webhook(delivery))
    allowed = allowed_hosts()
    give_back_connection()  # the receiver may be slow
    send(allowed)


def give_up(id: str, problem: str) -> None:
    """The last attempt's own problem stays, if it noted one."""
    pending = Delivery.objects.filter(id=id, status=Delivery.Status.PENDING)
    pending.filter(problem="").update(problem=problem)
    pending.update(status=Delivery.Status.FAILED)


def delete_old() -> None:
    old = Delivery.objects.filter(created__lt=timezone.now() - KEPT_FOR).exclude(status=Delivery.Status.PENDING)
    if ids := list(old.values_list("id", flat=True)[:_DELETIONS_AT_A_TIME]):
        Delivery.objects.filter(id__in=ids).delete()
