"""Routes for a team's frozen versions."""

import json
from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from designer import actions, diff
from designer.access import team_or_404, version_or_404
from designer.models import Document, Team, Version
from runs.api.conventions.shapes import Body, Listing, Number, Paging, Text, page
from runs.api.teams import TeamOut, team_out
from swarmstudio.accounts.access import UserRequest

router = Router(tags=["Versions"])


class VersionOut(BaseModel):
    number: int
    label: str
    published: bool
    author: str | None
    created: datetime


class WholeVersion(VersionOut):
    document: Document


class LabelIn(Body):
    label: Text


class FreezeIn(Body):
    label: Text | None = None
    publish: bool = False
    revision: Number | None = Field(None, description="Of the draft as you read it. 409 if it has moved on.")


def _out(team: Team, version: Version) -> VersionOut:
    return VersionOut(
        number=version.number,
        label=version.label,
        published=version.id == team.published_id,
        author=version.author.username if version.author else None,
        created=version.created,
    )


@router.get("/teams/{team_id}/versions", response=Listing[VersionOut])
def list_versions(request: UserRequest, team_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    team = team_or_404(request.user, team_id, observed=True)
    return page(team.versions.select_related("author").defer("document"), paging, lambda found: _out(team, found))


@router.post("/teams/{team_id}/versions", response={201: VersionOut})
def freeze_draft(request: UserRequest, team_id: UUID, body: FreezeIn) -> Status[VersionOut]:
    """Makes a version of the draft, unless one is identical to it and has no other label."""
    team = team_or_404(request.user, team_id, edit=True)
    version = actions.save_version(team, request.user, body.label or "", body.publish, body.revision)
    return Status(201, _out(team, version))


@router.get("/teams/{team_id}/versions/{number}", response=WholeVersion)
def get_version(request: UserRequest, team_id: UUID, number: Number) -> WholeVersion:
    team = team_or_404(request.user, team_id, observed=True)
    version = version_or_404(team, number)
    return WholeVersion(**_out(team, version).model_dump(), document=json.loads(version.document))


@router.get("/teams/{team_id}/versions/{number}/changes", response=dict[str, list[diff.Difference]])
def compare_versions(request: UserRequest, team_id: UUID, number: Number, since: Number) -> dict[str, Any]:
    """What differs from version `since`, with texts compared word by word."""
    team = team_or_404(request.user, team_id)
    old, new = (json.loads(version_or_404(team, found).document) for found in (since, number))
    return {"changes": diff.changes(old, new)}


@router.patch("/teams/{team_id}/versions/{number}", response=VersionOut)
def name_version(request: UserRequest, team_id: UUID, number: Number, body: LabelIn) -> VersionOut:
    team = team_or_404(request.user, team_id, edit=True)
    version = version_or_404(team, number)
    actions.name_version(version, body.label)
    return _out(team, version)


@router.post("/teams/{team_id}/versions/{number}/publish", response=VersionOut)
def publish_version(request: UserRequest, team_id: UUID, number: Number) -> VersionOut:
    team = team_or_404(request.user, team_id, edit=True)
    return _out(team, actions.publish(team, request.user, version_or_404(team, number)))


@router.post("/teams/{team_id}/versions/{number}/restore", response=TeamOut)
def restore_version(request: UserRequest, team_id: UUID, number: Number) -> TeamOut:
    """Makes it the draft. What is published stays as it is."""
    team = team_or_404(request.user, team_id, edit=True)
    actions.restore(team, request.user, version_or_404(team, number))
    return team_out(team)
