"""Routes for a team's cases, its evals and its insights."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema, Status
from pydantic import BaseModel, ConfigDict, Field

from designer.access import team_or_404, version_to_run
from designer.models import Team
from runs.access import run_or_404, teams_of_runs
from runs.api.conventions.shapes import Body, Listing, Number, Paging, Text, page
from runs.evals import actions
from runs.evals.access import eval_or_404, evals_for
from runs.evals.cases import casefile
from runs.evals.cases.case import MAX_CASES, Case
from runs.evals.models import SavedCase
from runs.evals.reports import junit
from runs.evals.reports.representation import eval_json, results_json
from runs.evals.reports.results import results
from runs.evals.running.plan import MAX_COLUMNS, Plan
from runs.insights.insight import filters_in, insight_into
from runs.insights.representation import insight_json
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine.events import Json
from swarmstudio.errors import Refused

router = Router(tags=["Evals"])

_CASES_FILE = {
    "requestBody": {
        "required": True,
        "description": "A cases file, in YAML, JSON or CSV.",
        "content": {media_type: {"schema": {"type": "string"}} for media_type in casefile.MEDIA_TYPES.values()},
    }
}


class CaseOut(BaseModel):
    id: int
    case: Json = Field(description="As in a cases file.")


class ImportOut(BaseModel):
    added: list[CaseOut] = Field(description="Less those that the team already has.")
    notes: list[str]


class EvalIn(Body):
    cases: Annotated[list[Number], Field(max_length=MAX_CASES)] | None = Field(None, description="Ids; else all.")
    versions: list[Number] = Field([], max_length=MAX_COLUMNS, description="Numbers; else the published version.")
    models: list[Text] = Field([], max_length=MAX_COLUMNS, description="Each overrides every model in the team.")
    repeat: Number = 1
    judge: Text | None = Field(None, description='Needed if a case has a rubric. "" leaves the rubrics out.')
    real_tools: bool = False


class EvalOut(BaseModel):
    id: UUID
    team: UUID
    url: str
    status: Literal["running", "completed", "cancelled"]
    repeat: int
    judge: str | None
    real_tools: bool
    created: datetime
    ended: datetime | None


class ResultsOut(EvalOut):
    """The same JSON as `swarmstudio eval --json` prints."""

    model_config = ConfigDict(extra="allow")

    passed: int
    total: int = Field(description="The runs that have been checked.")
    planned: int
    columns: list[Json]
    cases: list[Json]


class InsightFilter(Schema):
    version: Number | None = None
    source: Text | None = None
    dry_run: Literal["true", "false", ""] | None = Field(None, description="Empty for both; else real runs, if any.")
    since: date | None = None
    until: date | None = None


def _case_out(saved: SavedCase) -> CaseOut:
    return CaseOut(id=saved.id, case=saved.case.document())


def _saved(request: UserRequest, team_id: UUID, case_id: int, edit: bool = False) -> SavedCase:
    return get_object_or_404(team_or_404(request.user, team_id, edit).cases, id=case_id)


@router.get("/teams/{team_id}/cases", response=Listing[CaseOut])
def list_cases(request: UserRequest, team_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    return page(team_or_404(request.user, team_id).cases.all(), paging, _case_out)


@router.post("/teams/{team_id}/cases", response={201: CaseOut})
def add_case(request: UserRequest, team_id: UUID, body: Case) -> Status[CaseOut]:
    return Status(
        201, _case_out(actions.add_case(team_or_404(request.user, team_id, edit=True), body, user=request.user))
    )


@router.post("/teams/{team_id}/cases-file", response={201: ImportOut}, openapi_extra=_CASES_FILE)
def import_cases(request: UserRequest, team_id: UUID) -> Status[ImportOut]:
    team, found = team_or_404(request.user, team_id, edit=True), casefile.read(request.body)
    added = actions.add_cases(team, found.cases, user=request.user)
    return Status(201, ImportOut(added=list(map(_case_out, added)), notes=found.notes))


@router.get("/teams/{team_id}/cases-file", response={200: None})
def export_cases(request: UserRequest, team_id: UUID, format: Literal["yaml", "json", "csv"] = "yaml") -> HttpResponse:
    cases = [saved.case for saved in team_or_404(request.user, team_id).cases.all()]
    return HttpResponse(casefile.write(cases, format), f"{casefile.MEDIA_TYPES[format]}; charset=utf-8")


@router.get("/teams/{team_id}/cases/{case_id}", response=CaseOut)
def get_case(request: UserRequest, team_id: UUID, case_id: Number) -> CaseOut:
    return _case_out(_saved(request, team_id, case_id))


@router.put("/teams/{team_id}/cases/{case_id}", response=CaseOut)
def change_case(request: UserRequest, team_id: UUID, case_id: Number, body: Case) -> CaseOut:
    saved = _saved(request, team_id, case_id, edit=True)
    actions.change_case(saved, body, request.user)
    return _case_out(saved)


@router.delete("/teams/{team_id}/cases/{case_id}", response={204: None})
def delete_case(request: UserRequest, team_id: UUID, case_id: Number) -> Status[None]:
    actions.delete_case(_saved(request, team_id, case_id, edit=True))
    return Status(204, None)


@router.post("/runs/{run_id}/case", response={201: CaseOut})
def make_case(request: UserRequest, run_id: UUID) -> Status[CaseOut]:
    """Adds the case that repeats this run to its team."""
    return Status(201, _case_out(actions.make_case(run_or_404(request.user, run_id), request.user)))


@router.get("/teams/{team_id}/evals", response=Listing[EvalOut])
def list_evals(request: UserRequest, team_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    evals = evals_for(request.user).filter(team=team_or_404(request.user, team_id))
    return page(evals.defer("documents"), paging, eval_json)


@router.post("/teams/{team_id}/evals", response={201: ResultsOut})
def start_eval(request: UserRequest, team_id: UUID, body: EvalIn) -> Status[Json]:
    """Answers at once. Ask for the eval until its status is no longer running."""
    team = team_or_404(request.user, team_id)
    cases = _chosen_cases(team, body.cases)
    if body.judge is None and any(case.rubric for case in cases):
        raise Refused('A case has a rubric. Name a `judge` model, or send "" to leave the rubrics out.')
    numbers: Sequence[int | None] = body.versions or [None]
    versions = [version_to_run(request.user, team, number) for number in numbers]
    plan = Plan(cases, versions, body.models or [""], body.repeat, body.judge or "", body.real_tools)
    return Status(201, results_json(results(actions.start_eval(request.user, plan))))


def _chosen_cases(team: Team, ids: list[int] | None) -> list[Case]:
    held = {saved.id: saved.case for saved in team.cases.all()}
    if missing := [str(id) for id in ids or () if id not in held]:
        raise Refused(f"This team has no case {missing[0]}.", 404, "not_found")
    return [case for id, case in held.items() if ids is None or id in ids]


@router.get("/evals/{eval_id}", response=ResultsOut)
def get_eval(request: UserRequest, eval_id: UUID) -> Json:
    return results_json(results(eval_or_404(request.user, eval_id)))


@router.get("/evals/{eval_id}/junit", response={200: None})
def get_junit(request: UserRequest, eval_id: UUID) -> HttpResponse:
    return HttpResponse(junit.write(results(eval_or_404(request.user, eval_id))), "application/xml")


@router.post("/evals/{eval_id}/cancel", response=ResultsOut)
def stop_eval(request: UserRequest, eval_id: UUID) -> Json:
    actions.stop_eval(eval_or_404(request.user, eval_id), request.user)
    return get_eval(request, eval_id)


@router.delete("/evals/{eval_id}", response={204: None})
def delete_eval(request: UserRequest, eval_id: UUID) -> Status[None]:
    """Its runs are kept."""
    actions.delete_eval(eval_or_404(request.user, eval_id), request.user)
    return Status(204, None)


@router.get("/teams/{team_id}/insights", response=Json)
def get_insights(request: UserRequest, team_id: UUID, filters: Query[InsightFilter]) -> Json:
    """What the team's ended runs did: its nodes, edges, paths and endings, and totals by version and by day."""
    team = get_object_or_404(teams_of_runs(request.user), id=team_id)
    return insight_json(insight_into(team, request.user, filters_in(request.GET, request.user, team)))
