"""Every change to who is told. A team's owner manages its subscriptions, and admins manage channels."""

from collections.abc import Collection
from uuid import UUID

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.http import Http404
from yarl import URL

from designer.actions import require_owner
from designer.models import Team
from designer.toolshed.supply import allowed_hosts
from runs.notifications import channels, delivery, messages, webhooks
from runs.notifications.models import Channel, Delivery, RunEvent, Subscription
from swarmstudio import vault
from swarmstudio.accounts import audit
from swarmstudio.errors import Refused

MOST_SUBSCRIPTIONS = 20
_VERB = "manage the notifications of"


def subscriptions_of(team: Team, user: User) -> QuerySet[Subscription]:
    require_owner(team, user, _VERB)
    return team.subscriptions.all()


def deliveries_of(team: Team, user: User) -> QuerySet[Delivery]:
    require_owner(team, user, _VERB)
    return Delivery.objects.filter(subscription__team=team)


def problem_for(user: User, sent: Delivery) -> str:
    if sent.problem and sent.subscription.channel_id and not user.is_staff:
        return "The channel did not take it. An admin can see why on the Channels page."
    return sent.problem


def add_webhook(team: Team, user: User, url: str, events: Collection[str], studio: str) -> tuple[Subscription, str]:
    """Also gives the secret that it is signed with."""
    subscription, secret = _new(team, user, events, studio), webhooks.new_secret()
    subscription.host = _host_of(url.strip())
    subscription.sealed_url, subscription.sealed_secret = vault.seal(url.strip()), vault.seal(secret)
    subscription.save()
    return subscription, secret


@transaction.atomic
def add_channel(team: Team, user: User, channel_id: int, events: Collection[str], studio: str) -> Subscription:
    """For a channel that the team has already, this replaces its events."""
    subscription = _new(team, user, events, studio)
    subscription.channel = Channel.objects.select_for_update().filter(id=channel_id).first()
    if subscription.channel is None:
        raise Refused("There is no such channel. An admin may have deleted it.")
    if earlier := team.subscriptions.filter(channel=channel_id).first():
        earlier.events, subscription = subscription.events, earlier
    subscription.save()
    return subscription


@transaction.atomic
def remove(team: Team, user: User, id: UUID) -> None:
    _locked(team, user, id).delete()


@transaction.atomic
def send_test(team: Team, user: User, id: UUID) -> Delivery:
    sent = Delivery.objects.create(subscription=_locked(team, user, id), event=Delivery.TEST)
    delivery.queue(sent)
    return sent


@transaction.atomic
def send_again(team: Team, user: User, id: UUID) -> Delivery:
    """At once and under the same id, with another day of retries."""
    sent = deliveries_of(team, user).filter(id=id).first()
    if sent is None:
        raise Http404("There is no such delivery. Its run may have been deleted.")
    delivery.queue(sent)
    sent.status = Delivery.Status.PENDING
    Delivery.objects.filter(id=id).update(status=sent.status)
    return sent


def _locked(team: Team, user: User, id: UUID) -> Subscription:
    if subscription := subscriptions_of(team, user).select_for_update().filter(id=id).first():
        return subscription
    raise Http404("This team has no such webhook or channel.")


def _new(team: Team, user: User, events: Collection[str], studio: str) -> Subscription:
    if subscriptions_of(team, user).count() >= MOST_SUBSCRIPTIONS:
        raise Refused(f"A team can have {MOST_SUBSCRIPTIONS} webhooks and channels. Remove one first.", 409, "too_many")
    return Subscription(team=team, events=[event for event in RunEvent.values if event in events], studio=studio)


def _host_of(typed: str) -> str:
    try:
        url = URL(typed)
        if url.scheme in ("http", "https") and url.host_port_subcomponent:
            return url.host_port_subcomponent
    except ValueError:
        pass
    raise Refused("A webhook’s URL begins with https:// or http://, and a host.", code="bad_url")


def save_channel(user: User, channel: Channel, url: str) -> Channel:
    """With no URL, the stored one stays."""
    if url:
        try:
            channel.service, channel.sealed = channels.service_of(url), vault.seal(url)
        except channels.ChannelFault as fault:
            raise Refused(str(fault), code="bad_url") from None
    try:
        with transaction.atomic():
            if channel.id and not Channel.objects.select_for_update().filter(id=channel.id):
                raise Http404("There is no such channel.")
            channel.save(update_fields=["name"] if channel.id and not url else None)
            audit.record(user, audit.Action.CHANNEL, f"Saved {channel.name}")
    except IntegrityError:
        raise Refused(f"There is already a channel called {channel.name}.", 409, "name_taken") from None
    return channel


@transaction.atomic
def delete_channel(user: User, channel: Channel) -> None:
    audit.record(user, audit.Action.CHANNEL, f"Deleted {channel.name}")
    channel.delete()


def try_channel(channel: Channel) -> None:
    try:
        channels.send(channel.url, messages.TEST, allowed_hosts())
    except channels.ChannelFault as fault:
        raise Refused(f"{channel.name} did not take the test. {fault}") from None
