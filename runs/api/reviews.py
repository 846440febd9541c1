"""Routes for verdicts and, for admins, the record of who did what, and the retention period."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import Http404
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from runs.access import run_or_404
from runs.api.conventions.shapes import Body, Listing, Number, Paging, Text, page
from runs.review import actions
from runs.review.models import Review, Verdict, reviews_for
from swarmstudio.accounts.access import UserRequest
from swarmstudio.accounts.models import AuditEntry

router = Router(tags=["Review"])


class ReviewIn(Body):
    verdict: Verdict | None = None
    note: Text = ""
    turn: Number | None = Field(None, description="Omitted: the whole run.")


class ReviewOut(BaseModel):
    id: int
    reviewer: str
    turn: int | None
    verdict: str | None
    note: str
    updated: datetime


class AuditOut(BaseModel):
    at: datetime
    actor: str = Field(description="Empty for the retention period.")
    action: str
    run_id: UUID | None
    detail: str


class Period(Body):
    days: Number | None = Field(description="Null: runs are kept for ever.")


def _out(review: Review) -> ReviewOut:
    return ReviewOut(
        id=review.id,
        reviewer=review.reviewer.username,
        turn=review.turn,
        verdict=review.verdict or None,
        note=review.note,
        updated=review.updated,
    )


@router.get("/runs/{run_id}/reviews", response=Listing[ReviewOut])
def list_reviews(request: UserRequest, run_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    run = actions.reviewable_or_404(request.user, run_id)
    return page(reviews_for(request.user).filter(run=run).select_related("reviewer"), paging, _out)


@router.post("/runs/{run_id}/reviews", response=ReviewOut)
def review_run(request: UserRequest, run_id: UUID, body: ReviewIn) -> ReviewOut:
    """Replaces your earlier review of the same run or turn."""
    run = run_or_404(request.user, run_id)
    return _out(actions.review_run(run, request.user, body.verdict or "", body.note, body.turn))


@router.delete("/runs/{run_id}/reviews/{review_id}", response={204: None})
def withdraw_review(request: UserRequest, run_id: UUID, review_id: Number) -> Status[None]:
    run = actions.reviewable_or_404(request.user, run_id)
    review = reviews_for(request.user).filter(run=run, id=review_id).first()
    if review is None:
        raise Http404("This run has no such review.")
    actions.withdraw_review(review, request.user)
    return Status(204, None)


@router.get("/audit", response=Listing[AuditOut])
def list_audit(request: UserRequest, paging: Query[Paging]) -> dict[str, Any]:
    """Who reviewed, stopped or deleted what, newest first."""
    actions.require_admin(request.user)
    return page(AuditEntry.objects.all(), paging, lambda entry: AuditOut.model_validate(entry, from_attributes=True))


@router.get("/retention", response=Period)
def get_retention(request: UserRequest) -> Period:
    actions.require_admin(request.user)
    return Period(days=actions.retention_days())


@router.put("/retention", response=Period)
def set_retention(request: UserRequest, body: Period) -> Period:
    """Runs that ended longer ago than this are deleted."""
    actions.set_retention(request.user, body.days)
    return body
