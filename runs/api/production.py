"""Routes that take a team from git to production, and back."""

from typing import Any
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import BaseModel, ConfigDict, Field

from designer.access import team_or_404
from designer.production import actions
from runs.api.conventions.shapes import Body, Listing, Number, Paging, Text, page
from runs.api.evals import ResultsOut
from runs.api.teams import TeamOut, team_out
from runs.evals import actions as evals
from runs.evals.cases.case import MAX_CASES, Case
from runs.evals.reports.representation import results_json
from runs.evals.reports.results import results
from runs.evals.running.plan import Plan, models_of, usual_judge
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine import teamfile

router = Router(tags=["From git to production"])


class PushIn(Body):
    file: Text = Field(description="The text of a team file that has a `slug`.")
    cases: list[Case] | None = Field(None, max_length=MAX_CASES, description="To run on it. The team keeps none.")
    repeat: Number = 1
    judge: Text | None = Field(None, description='Omitted: the model that the team runs on. "" leaves rubrics out.')
    real_tools: bool = False


class PushOut(BaseModel):
    team: TeamOut
    version: int = Field(description="The one that holds the file. It is new only if no version did.")
    obstacles: list[str] = Field(description="Why it could not run if it were published. With any, no eval starts.")
    warnings: list[str]
    eval: ResultsOut | None


class GoBackIn(Body):
    published: Number | None = Field(None, description="The version to leave. 409 if another is published by now.")


class AddressIn(Body):
    url: Text


class AddressOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    name: str
    url: str


@router.post("/pushes", response=PushOut)
def stage_push(request: UserRequest, body: PushIn) -> dict[str, Any]:
    """The first half of `swarmstudio push`: keeps the file as a version and starts its eval, but publishes nothing.

    To publish it, put the same file to /teams/ID.
    """
    user = request.user
    staged = actions.stage(user, teamfile.load_whole(body.file), body.file)
    version, started = staged.version, None
    if body.cases is not None and not staged.obstacles:
        judge = body.judge
        if judge is None and any(case.rubric for case in body.cases):
            judge = usual_judge(user, models_of(user, version, ""))
        plan = Plan(body.cases, [version], repeat=body.repeat, judge=judge or "", real_tools=body.real_tools)
        started = results_json(results(evals.start_eval(user, plan)))
    found = {"obstacles": staged.obstacles, "warnings": staged.warnings}
    return {"team": team_out(version.team), "version": version.number, "eval": started, **found}


@router.post("/teams/{team_id}/go-back", response=TeamOut)
def go_back(request: UserRequest, team_id: UUID, body: GoBackIn) -> TeamOut:
    """Publishes the version that the published one replaced. The draft stays as it is."""
    team = team_or_404(request.user, team_id, edit=True)
    actions.go_back(team, request.user, body.published)
    return team_out(team)


@router.get("/teams/{team_id}/addresses", response=Listing[AddressOut])
def list_addresses(request: UserRequest, team_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    """What `{address.NAME}` stands for in this studio."""
    return page(team_or_404(request.user, team_id, edit=True).addresses.all(), paging, AddressOut.model_validate)


@router.put("/teams/{team_id}/addresses/{name}", response=AddressOut)
def save_address(request: UserRequest, team_id: UUID, name: Text, body: AddressIn) -> AddressOut:
    """For the team's owner. Runs under way use it from their next call."""
    team = team_or_404(request.user, team_id)
    return AddressOut.model_validate(actions.save_address(team, request.user, name, body.url))


@router.delete("/teams/{team_id}/addresses/{name}", response={204: None})
def delete_address(request: UserRequest, team_id: UUID, name: Text) -> Status[None]:
    actions.delete_address(team_or_404(request.user, team_id), request.user, name)
    return Status(204, None)
