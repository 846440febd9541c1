"""Routes for the webhooks that a team's runs are posted to, and for the log of deliveries."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.contrib.auth.models import User
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from designer.access import team_or_404
from runs.api.conventions.shapes import Body, Listing, Paging, Text, page
from runs.notifications import actions
from runs.notifications.models import URL_LENGTH, Delivery, Subscription
from swarmstudio.accounts.access import UserRequest
from swarmstudio.web.requests import studio_address

router = Router(tags=["Notifications"])


class WebhookIn(Body):
    url: Annotated[Text, Field(max_length=URL_LENGTH)]
    events: list[Literal["run.waiting", "run.failed", "run.ended"]] = Field(min_length=1)


class WebhookOut(BaseModel):
    id: UUID
    url: str
    events: list[str]
    secret: str | None = Field(description="For checking signatures. It is given only when the webhook is made.")


class DeliveryOut(BaseModel):
    id: UUID
    webhook: UUID | None
    channel: str | None
    event: str
    run: UUID | None
    status: str = Field(description="pending, delivered or failed.")
    attempts: int
    problem: str = Field(description="Why the last attempt failed.")
    created: datetime


def _webhook_out(webhook: Subscription, secret: str | None = None) -> WebhookOut:
    return WebhookOut(id=webhook.id, url=webhook.url, events=webhook.events, secret=secret)


def _delivery_out(user: User, sent: Delivery) -> DeliveryOut:
    channel = sent.subscription.channel
    return DeliveryOut(
        id=sent.id,
        webhook=None if channel else sent.subscription_id,
        channel=channel.name if channel else None,
        event=sent.event,
        run=sent.run_id,
        status=sent.status,
        attempts=sent.attempts,
        problem=actions.problem_for(user, sent),
        created=sent.created,
    )


@router.get("/teams/{team_id}/webhooks", response=Listing[WebhookOut])
def list_webhooks(request: UserRequest, team_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    subscriptions = actions.subscriptions_of(team_or_404(request.user, team_id), request.user)
    return page(subscriptions.filter(channel=None), paging, _webhook_out)


@router.post("/teams/{team_id}/webhooks", response={201: WebhookOut})
def add_webhook(request: UserRequest, team_id: UUID, body: WebhookIn) -> Status[WebhookOut]:
    """For the team's owner. The URL gets `{type, timestamp, data}`, signed as Standard Webhooks."""
    team = team_or_404(request.user, team_id)
    made = actions.add_webhook(team, request.user, body.url, body.events, studio_address(request))
    return Status(201, _webhook_out(*made))


@router.delete("/teams/{team_id}/webhooks/{webhook_id}", response={204: None})
def remove_webhook(request: UserRequest, team_id: UUID, webhook_id: UUID) -> Status[None]:
    actions.remove(team_or_404(request.user, team_id), request.user, webhook_id)
    return Status(204, None)


@router.get("/teams/{team_id}/deliveries", response=Listing[DeliveryOut])
def list_deliveries(request: UserRequest, team_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    """To the team's webhooks and channels, newest first."""
    deliveries = actions.deliveries_of(team_or_404(request.user, team_id), request.user)
    return page(deliveries.select_related("subscription__channel"), paging, lambda d: _delivery_out(request.user, d))


@router.post("/teams/{team_id}/deliveries/{delivery_id}/send", response={202: DeliveryOut})
def send_again(request: UserRequest, team_id: UUID, delivery_id: UUID) -> Status[DeliveryOut]:
    sent = actions.send_again(team_or_404(request.user, team_id), request.user, delivery_id)
    return Status(202, _delivery_out(request.user, sent))
