"""Routes for correcting where a run went."""

from typing import Any
from uuid import UUID

from django.http import Http404
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from designer.access import team_or_404
from runs.access import run_or_404
from runs.api.conventions.shapes import Body, Listing, Number, Paging, Text, page
from runs.models import Run
from runs.routing import corrections
from runs.routing.models import Correction
from swarmstudio.accounts.access import UserRequest

router = Router(tags=["Corrections"])


class CorrectionIn(Body):
    turn: Number
    next: Text = Field(description="The node that it should have handed off to, or its own if it should have answered.")
    text: Text | None = Field(None, description="Takes the message's place in the case and the example.")
    example: bool = Field(True, description="False: only the case is added.")
    keep: bool = Field(False, description="Keep the case and the example when the run is deleted.")


class CorrectionOut(BaseModel):
    id: int
    turn: int
    agent: str
    next: str
    example: str = Field(description="As it was added to the draft; empty if none was.")
    case_id: int | None
    kept: bool


def _out(correction: Correction) -> CorrectionOut:
    return CorrectionOut.model_validate(correction, from_attributes=True)


def _corrected(request: UserRequest, run_id: UUID) -> Run:
    run = run_or_404(request.user, run_id)
    team_or_404(request.user, run.team_id, edit=True)
    return run


@router.get("/runs/{run_id}/corrections", response=Listing[CorrectionOut])
def list_corrections(request: UserRequest, run_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    return page(_corrected(request, run_id).corrections.all(), paging, _out)


@router.post("/runs/{run_id}/corrections", response={201: CorrectionOut})
def correct_run(request: UserRequest, run_id: UUID, body: CorrectionIn) -> Status[CorrectionOut]:
    """Adds a case with the right route, and the message as an example to the draft. For the team's editors."""
    return Status(201, _out(corrections.correct(_corrected(request, run_id), request.user, **body.model_dump())))


@router.delete("/runs/{run_id}/corrections/{correction_id}", response={204: None})
def withdraw_correction(request: UserRequest, run_id: UUID, correction_id: Number) -> Status[None]:
    """Takes back its case and its example."""
    correction = _corrected(request, run_id).corrections.filter(id=correction_id).first()
    if correction is None:
        raise Http404("This run has no such correction.")
    corrections.withdraw(correction, request.user)
    return Status(204, None)
