"""Routes for a team's tokens, secrets and guests."""

from dataclasses import asdict
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.http import Http404
from ninja import Query, Router, Status
from pydantic import BaseModel, ConfigDict, Field

from designer.access import team_or_404
from designer.toolshed import actions as toolshed
from designer.toolshed.forms import SecretForm
from designer.views.use import owned_team
from runs.api.conventions.auth import OR_TEAM_TOKEN, ActorRequest
from runs.api.conventions.shapes import Body, Listing, Number, Paging, Text, page
from runs.guests import erasing, tokens
from swarmstudio.accounts.access import UserRequest
from swarmstudio.errors import Refused

router = Router(tags=["Guests and team tokens"])


class Stored(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class TeamTokenIn(Body):
    name: Text


class TeamTokenOut(Stored):
    id: int
    name: str
    ending: str
    created: datetime
    last_used: datetime | None


class NewTeamToken(TeamTokenOut):
    token: str = Field(description="It is not shown again.")


class GuestTokenIn(Body):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    guest: Text = Field(description="Your id for the person.")
    inputs: dict[Text, Text] | None = Field(None, description="The only inputs that their runs get.")
    seconds: Number | None = Field(None, description="Omitted: an hour. At most 30 days.")


class GuestTokenOut(BaseModel):
    token: str
    expires: datetime


class TeamSecretIn(Body):
    host: Text = Field(description="The one host that it is ever sent to.")
    value: Text


class TeamSecretOut(Stored):
    name: str
    host: str
    updated: datetime


class ErasedOut(BaseModel):
    runs: int
    facts: int
    versions: list[int] = Field(description="Those that still hold an example from this guest: they never change.")


@router.get("/teams/{team_id}/tokens", response=Listing[TeamTokenOut])
def list_team_tokens(request: UserRequest, team_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    """For its owner, as is every change to tokens and secrets."""
    return page(owned_team(request, team_id).tokens.all(), paging, TeamTokenOut.model_validate)


@router.post("/teams/{team_id}/tokens", response={201: NewTeamToken})
def make_team_token(request: UserRequest, team_id: UUID, body: TeamTokenIn) -> Status[NewTeamToken]:
    """It starts, reads and cancels the team's runs, answers their questions and makes guest tokens."""
    secret, stored = tokens.issue_team_token(team_or_404(request.user, team_id), request.user, body.name)
    return Status(201, NewTeamToken(token=secret, **dict(TeamTokenOut.model_validate(stored))))


@router.delete("/teams/{team_id}/tokens/{token_id}", response={204: None})
def revoke_team_token(request: UserRequest, team_id: UUID, token_id: Number) -> Status[None]:
    """With the guest tokens that it made."""
    tokens.revoke_team_token(team_or_404(request.user, team_id), request.user, token_id)
    return Status(204, None)


@router.post("/teams/{team_id}/guest-tokens", response={201: GuestTokenOut}, auth=OR_TEAM_TOKEN)
def make_guest_token(request: ActorRequest, team_id: UUID, body: GuestTokenIn) -> Status[GuestTokenOut]:
    """It works in the team's chat and on /v1/chat/completions, for this guest and these inputs."""
    actor = request.auth
    team = team_or_404(actor, team_id) if isinstance(actor, User) else actor.team
    if team.id != team_id:
        raise Http404("There is no such team.")
    seconds = body.seconds or tokens.USUAL_SECONDS
    secret, expires = tokens.issue_guest_token(team, actor, body.guest, body.inputs or {}, seconds)
    return Status(201, GuestTokenOut(token=secret, expires=expires))


@router.delete("/teams/{team_id}/guests/{path:guest}", response=ErasedOut)
def erase_guest(request: UserRequest, team_id: UUID, guest: Text, only: erasing.Whose | None = None) -> dict[str, Any]:
    """Your own guest of that id and, if the team is yours, the team's; `only` picks one of the two.

    Their runs, memory, files and tokens go, and the cases and draft examples made from their runs.
    """
    return asdict(erasing.erase_guest(team_or_404(request.user, team_id), request.user, guest, only))


@router.get("/teams/{team_id}/secrets", response=Listing[TeamSecretOut])
def list_team_secrets(request: UserRequest, team_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    """Those that the team's own runs use, without their values."""
    return page(owned_team(request, team_id).secrets.all(), paging, TeamSecretOut.model_validate)


@router.put("/teams/{team_id}/secrets/{name}", response=TeamSecretOut)
def save_team_secret(request: UserRequest, team_id: UUID, name: Text, body: TeamSecretIn) -> TeamSecretOut:
    team, form = owned_team(request, team_id), SecretForm({"name": name, **body.model_dump()})
    if not form.is_valid():
        causes = (f"{field}: {error}" for field, errors in form.errors.items() for error in errors)
        raise Refused(" ".join(causes), code="invalid_request")
    return TeamSecretOut.model_validate(toolshed.save_team_secret(team, **form.cleaned_data))


@router.delete("/teams/{team_id}/secrets/{name}", response={204: None})
def delete_team_secret(request: UserRequest, team_id: UUID, name: Text) -> Status[None]:
    toolshed.delete_team_secret(owned_team(request, team_id), name)
    return Status(204, None)
