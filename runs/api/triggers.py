"""Routes for a team's triggers, and the address that an incoming webhook is posted to."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_POST
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from designer.access import team_or_404
from runs.access import TeamActor
from runs.api.conventions import rate
from runs.api.conventions.shapes import Body, Listing, Paging, Text, page
from runs.triggers import actions, cron, firing, payload
from runs.triggers.models import CRON_LENGTH, NAME_LENGTH, Trigger
from swarmstudio import bounded
from swarmstudio.accounts.access import UserRequest
from swarmstudio.web.requests import studio_address

router = Router(tags=["Triggers"])

# What senders call the id that stays the same when they try again.
_RETRY_HEADERS = ("Idempotency-Key", "webhook-id", "svix-id", "X-GitHub-Delivery")


class TriggerChange(Body):
    name: Annotated[Text, Field(max_length=NAME_LENGTH)] = ""
    cron: Annotated[Text, Field(max_length=CRON_LENGTH)] = ""
    timezone: Text = Field("", description="Such as Europe/Paris. A schedule's default is UTC.")
    task: Text = Field("", description="A webhook's is optional, and may hold {body} and {body.FIELD}.")
    inputs: dict[Text, Text] = {}
    paused: bool = False


class TriggerIn(TriggerChange):
    kind: Literal["schedule", "webhook"]


class TriggerOut(BaseModel):
    id: UUID
    kind: str
    name: str
    cron: str
    timezone: str
    task: str
    inputs: dict[str, str]
    paused: bool
    next: list[datetime] = Field(description="A schedule's next times.")
    url: str | None = Field(description="A webhook's address. It is given only when the webhook is made.")
    fired: datetime | None = Field(description="When it last tried to start a run.")
    last_run: UUID | None
    problem: str = Field(description="Why that try started none.")


def _out(trigger: Trigger, url: str | None = None) -> TriggerOut:
    times = cron.next_times(trigger.cron, trigger.timezone) if trigger.due else []
    derived = {"next": times, "url": url, "last_run": trigger.last_run_id}
    columns = {name: getattr(trigger, name) for name in TriggerOut.model_fields if name not in derived}
    return TriggerOut.model_validate(columns | derived)


@router.get("/teams/{team_id}/triggers", response=Listing[TriggerOut])
def list_triggers(request: UserRequest, team_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    return page(actions.triggers_of(team_or_404(request.user, team_id), request.user), paging, _out)


@router.post("/teams/{team_id}/triggers", response={201: TriggerOut})
def add_trigger(request: UserRequest, team_id: UUID, body: TriggerIn) -> Status[TriggerOut]:
    """For the team's owner. A POST to a webhook's `url` starts a run, and answers 202 with its `id`."""
    team = team_or_404(request.user, team_id)
    trigger, path = actions.add(team, request.user, body.kind, body.model_dump(exclude={"kind"}))
    return Status(201, _out(trigger, studio_address(request) + path if path else None))


@router.patch("/teams/{team_id}/triggers/{trigger_id}", response=TriggerOut)
def change_trigger(request: UserRequest, team_id: UUID, trigger_id: UUID, body: TriggerChange) -> TriggerOut:
    """Changes only the keys that are sent."""
    team = team_or_404(request.user, team_id)
    return _out(actions.change(team, request.user, trigger_id, body.model_dump(exclude_unset=True)))


@router.delete("/teams/{team_id}/triggers/{trigger_id}", response={204: None})
def delete_trigger(request: UserRequest, team_id: UUID, trigger_id: UUID) -> Status[None]:
    actions.delete(team_or_404(request.user, team_id), request.user, trigger_id)
    return Status(204, None)


@require_POST
def receive(request: HttpRequest, secret: str) -> JsonResponse:
    trigger = firing.webhook_or_404(secret)
    bounded.work_for(trigger.team.owner_id)
    rate.count(TeamActor(trigger.team))
    key = next(filter(None, map(request.headers.get, _RETRY_HEADERS)), "")
    return JsonResponse({"id": firing.receive(trigger, payload.read(request), key)}, status=202)
