"""Routes for teams, their drafts, and whom they are shared with."""

from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.http import Http404, HttpResponse
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from designer import actions, exports, gallery, importers, search
from designer.access import seen_by, team_or_404
from designer.models import Document, Share, Team
from designer.readiness import setup_for
from runs.api.conventions.shapes import TEAM_FILE, Body, Listing, Number, Paging, Text, body_text, page
from swarmstudio.accounts import people
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine import lint, teamfile

router = Router(tags=["Teams"])


class TeamOut(BaseModel):
    id: UUID
    slug: str | None = Field(description="That of the published version. It stands wherever the id does.")
    name: str
    description: str
    owner: str
    url: str
    observed: bool = Field(description="Whether it is a program that sends its traces here, and so is read-only.")
    version: int | None = Field(description="The number of the published version, which programs run.")
    revision: int = Field(description="Of the draft; it goes up with each save.")
    created: datetime
    updated: datetime


class TeamFilter(Paging):
    q: Text = Field("", description="Words or quoted phrases that are all in the name or description.")


class CheckOut(BaseModel):
    severity: Literal["error", "warning"]
    code: str
    message: str
    place: list[str | int]


class DraftOut(BaseModel):
    revision: int
    document: Document
    checks: list[CheckOut]


class TemplateOut(BaseModel):
    slug: str
    title: str
    description: str
    task: str
    inputs: dict[str, str]
    document: Document


class FilesIn(Body):
    files: dict[Text, Text] = Field(description="Each file's text, by its name.")


class ShareIn(Body):
    username: Text
    can_edit: bool = False


class ShareOut(BaseModel):
    username: str
    can_edit: bool


def team_out(team: Team) -> TeamOut:
    return TeamOut(
        id=team.id,
        slug=team.slug or None,
        name=team.name,
        description=team.description,
        owner=team.owner.username,
        url=team.get_absolute_url(),
        observed=team.observed,
        version=team.published.number if team.published else None,
        revision=team.revision,
        created=team.created,
        updated=team.updated,
    )


def _whole_team(request: UserRequest) -> Document:
    return teamfile.load_whole(body_text(request))


@router.get("/teams", response=Listing[TeamOut])
def list_teams(request: UserRequest, filters: Query[TeamFilter]) -> dict[str, Any]:
    """Your own teams and those shared with you, newest first."""
    teams = search.find_teams(request.user, filters.q)
    teams = teams.select_related("owner", "published").defer("draft", "typed", "published__document")
    return page(teams.order_by("-created", "id"), filters, team_out)


@router.post("/teams", response={201: TeamOut, 200: TeamOut}, openapi_extra=TEAM_FILE)
def create_team(request: UserRequest) -> Status[TeamOut]:
    """Makes a team of the file, and publishes it. If its slug is a team that you edit, publishes a version of that.

    A file that is already the published version changes nothing. 409 if the slug is someone else's.
    """
    team, is_new = actions.publish_file(request.user, _whole_team(request), body_text(request))
    return Status(201 if is_new else 200, team_out(team))


@router.get("/teams/{team_id}", response=TeamOut)
def get_team(request: UserRequest, team_id: UUID) -> TeamOut:
    return team_out(team_or_404(request.user, team_id, observed=True))


@router.put("/teams/{team_id}", response=TeamOut, openapi_extra=TEAM_FILE)
def update_team(request: UserRequest, team_id: UUID, published: int | None = None) -> TeamOut:
    """Publishes the file as a new version, and makes it the draft. The Versions page keeps the draft it replaces.

    With `published`, the number of the version to replace or 0 for none, it is 409 if another is published by now.
    """
    team = team_or_404(request.user, team_id, edit=True)
    actions.replace_and_publish(team, request.user, _whole_team(request), body_text(request), published)
    return team_out(team)


@router.delete("/teams/{team_id}", response={204: None})
def delete_team(request: UserRequest, team_id: UUID) -> Status[None]:
    """Its runs are kept."""
    actions.delete_team(team_or_404(request.user, team_id, observed=True), request.user)
    return Status(204, None)


@router.post("/teams/{team_id}/duplicate", response={201: TeamOut})
def duplicate_team(request: UserRequest, team_id: UUID) -> Status[TeamOut]:
    return Status(201, team_out(actions.duplicate(team_or_404(request.user, team_id), request.user)))


@router.get("/teams/{team_id}/draft", response=DraftOut)
def get_draft(request: UserRequest, team_id: UUID) -> DraftOut:
    """What the designer edits, with its checks."""
    team = team_or_404(request.user, team_id)
    checks = [
        CheckOut.model_validate(asdict(found)) for found in lint.check(team.document, setup_for(request.user, team))
    ]
    return DraftOut(revision=team.revision, document=team.document, checks=checks)


@router.put("/teams/{team_id}/draft", response=DraftOut, openapi_extra=TEAM_FILE)
def save_draft(request: UserRequest, team_id: UUID, revision: Number) -> DraftOut:
    """Saves even a team that cannot run. 409 if the draft has moved on since `revision`."""
    team = team_or_404(request.user, team_id, edit=True)
    source = teamfile.Source(body_text(request))
    actions.save_draft(
        team, request.user, teamfile.document_of(source), revision, "" if source.is_json else source.text
    )
    return get_draft(request, team_id)


@router.get("/teams/{team_id}/export", response={200: None})
def export_team(request: UserRequest, team_id: UUID, format: exports.TeamFormat = "yaml") -> HttpResponse:
    """The draft as a team file or a picture. Someone who may only view it gets the published version."""
    team = team_or_404(request.user, team_id, observed=True)
    return exports.as_file(team.name, seen_by(request.user, team), request.user, format)


def _share_out(share: Share) -> ShareOut:
    return ShareOut(username=share.user.username, can_edit=share.can_edit)


@router.get("/teams/{team_id}/shares", response=Listing[ShareOut])
def list_shares(request: UserRequest, team_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    """For its owner."""
    team = team_or_404(request.user, team_id)
    actions.require_owner(team, request.user, "share")
    return page(team.shares.select_related("user").order_by("id"), paging, _share_out)


@router.post("/teams/{team_id}/shares", response=ShareOut)
def share_team(request: UserRequest, team_id: UUID, body: ShareIn) -> ShareOut:
    return _share_out(actions.share(team_or_404(request.user, team_id), request.user, body.username, body.can_edit))


@router.delete("/teams/{team_id}/shares/{username}", response={204: None})
def unshare_team(request: UserRequest, team_id: UUID, username: Text) -> Status[None]:
    team = team_or_404(request.user, team_id)
    share = team.shares.filter(user=people.find(username)).first()
    if share is None:
        raise Http404("The team is not shared with that user.")
    actions.unshare(team, request.user, share.user)
    return Status(204, None)


@router.post("/imports", response=importers.Imported)
def convert_files(request: UserRequest, body: FilesIn) -> importers.Imported:
    """Converts a team file, AutoGen JSON or a CrewAI project's files, and saves nothing. Post `document` to /teams."""
    return importers.convert(body.files)


@router.get("/templates", response=Listing[TemplateOut])
def list_templates(request: UserRequest) -> dict[str, Any]:
    """Post a template's `document` to /teams to make a team of it."""
    templates = [asdict(template) for template in gallery.templates()]
    return {"items": templates, "count": len(templates), "next": None}
