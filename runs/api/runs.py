"""Routes for runs."""

from dataclasses import asdict
from typing import Any, Literal
from uuid import UUID

from django.http import Http404, HttpResponse
from ninja import Header, Query, Router, Status

from designer.access import id_of, team_or_404, version_to_run
from runs import actions, findings
from runs.access import TeamActor, run_or_404, runs_for
from runs.api.conventions.auth import OR_TEAM_TOKEN, ActorRequest
from runs.api.conventions.shapes import Listing, Number, Paging
from runs.api.run_shapes import (
    AnswerIn,
    AnswerOut,
    ComparisonOut,
    EventPaging,
    EventsOut,
    ForkIn,
    Retry,
    RunIn,
    page_of_runs,
)
from runs.history.filters import RunFilter
from runs.inspector import answered, compare, details, export
from runs.models import Run
from runs.representation import RunOut, run_json
from runs.store import log
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine.events import Answered, Json
from swarmstudio.errors import Refused
from swarmstudio.web.requests import attachment

router = Router(tags=["Runs"])

_FILTERS = [
    {"in": "query", "name": name, "schema": {"type": "string", "description": str(found.label)}}
    for name, found in RunFilter.base_filters.items()
]


@router.get("/runs", response=Listing[RunOut], openapi_extra={"parameters": _FILTERS}, auth=OR_TEAM_TOKEN)
def list_runs(request: ActorRequest, paging: Query[Paging]) -> dict[str, Any]:
    """Newest first: yours and your teams', or for admins everyone's. The filters are those of the Runs page."""
    chosen = RunFilter(request.GET, runs_for(request.auth), request.auth)
    return page_of_runs(chosen.runs_or_refuse().order_by("-created"), paging)


@router.post("/runs", response={201: RunOut}, auth=OR_TEAM_TOKEN)
def start_run(request: ActorRequest, body: RunIn, headers: Header[Retry]) -> Status[Json]:
    """Answers at once. 409 if the thread has an unfinished run. The same key and request give the same run."""
    if isinstance(request.auth, TeamActor):
        return Status(201, run_json(_start_for_team(request.auth, body, headers.key)))
    version = version_to_run(request.auth, team_or_404(request.auth, body.team), body.version)
    options = body.model_dump(include={"files", "model", "inputs", "thread", "guest", "metadata"}, exclude_none=True)
    run = actions.start_run(request.auth, version, body.task, source="api", idempotency_key=headers.key, **options)
    return Status(201, run_json(run))


def _start_for_team(actor: TeamActor, body: RunIn, key: str | None) -> Run:
    if id_of(body.team) != actor.team.id:
        raise Http404("There is no such team.")
    if body.model is not None or body.version is not None:
        raise Refused(
            "A team token runs the published version as it is: leave out model and version.", 403, "forbidden"
        )
    options = body.model_dump(exclude={"team", "task"}, exclude_none=True)
    return actions.start_team_run(actor, body.task, source="api", idempotency_key=key, **options)


@router.get("/runs/{run_id}", response=RunOut, auth=OR_TEAM_TOKEN)
def get_run(request: ActorRequest, run_id: UUID) -> Json:
    return run_json(run_or_404(request.auth, run_id))


@router.delete("/runs/{run_id}", response={204: None})
def delete_run(request: UserRequest, run_id: UUID) -> Status[None]:
    """409 if it has not ended."""
    actions.delete_run(run_or_404(request.user, run_id), request.user)
    return Status(204, None)


@router.get("/runs/{run_id}/events", response=EventsOut, auth=OR_TEAM_TOKEN)
def list_events(request: ActorRequest, run_id: UUID, paging: Query[EventPaging]) -> HttpResponse:
    """The events after seq `after`, in order, a page at a time; empty at the end."""
    lines = log.lines(run_or_404(request.auth, run_id).id, paging.after, paging.limit)
    return HttpResponse(f'{{"events":[{",".join(lines)}]}}', content_type="application/json")


@router.get("/runs/{run_id}/requests/{seq}", response=dict[str, Any], auth=OR_TEAM_TOKEN)
def what_it_saw(request: ActorRequest, run_id: UUID, seq: Number) -> Json:
    """The exact request of the `model_called` event with this seq."""
    return details.sent(run_or_404(request.auth, run_id), seq)[1]


@router.get("/runs/{run_id}/findings", response=dict[str, list[findings.Finding]], auth=OR_TEAM_TOKEN)
def list_findings(request: ActorRequest, run_id: UUID) -> Json:
    found = findings.find(*log.graph_and_state(run_or_404(request.auth, run_id)))
    return {"findings": [asdict(finding) for finding in found]}


@router.get("/runs/{run_id}/export", response={200: None}, auth=OR_TEAM_TOKEN)
def export_run(request: ActorRequest, run_id: UUID, format: Literal["md", "json", "mmd", "svg"]) -> HttpResponse:
    """The output as Markdown, the whole run as JSON, or its topology as Mermaid or SVG."""
    chosen, headers = export.FORMATS[format], attachment(f"{run_id}.{format}")
    return HttpResponse(chosen.write(run_or_404(request.auth, run_id)), chosen.content_type, headers=headers)


@router.get("/runs/{run_id}/compare", response=ComparisonOut)
def compare_runs(request: UserRequest, run_id: UUID, other: UUID) -> ComparisonOut:
    found = compare.compare(run_or_404(request.user, run_id), run_or_404(request.user, other))
    aligned = [[entry.number if entry else None for entry in pair.entries] for pair in found.pairs]
    return ComparisonOut(parting=found.parting, first_difference=found.first_difference, aligned=aligned)


@router.post("/runs/{run_id}/cancel", response=RunOut, auth=OR_TEAM_TOKEN)
def cancel_run(request: ActorRequest, run_id: UUID) -> Json:
    """A run that is at work ends within a second. One that has ended stays as it is."""
    return run_json(actions.cancel_run(run_or_404(request.auth, run_id), request.auth))


@router.post("/runs/{run_id}/answer", response=AnswerOut, auth=OR_TEAM_TOKEN)
def answer_run(request: ActorRequest, run_id: UUID, body: AnswerIn) -> Json:
    """An answer to what is already answered changes nothing, and `dropped` says so."""
    answer = Answered(**body.model_dump(exclude_none=True))
    run = actions.answer_run(run_or_404(request.auth, run_id), request.auth, answer)
    return run_json(run) | {"dropped": answered.why_dropped(run, answer)}


@router.post("/runs/{run_id}/fork", response={201: RunOut})
def fork_run(request: UserRequest, run_id: UUID, body: ForkIn) -> Status[Json]:
    """A new run, in a new thread, that keeps the log to the end of `turn`. With no `turn`, continues a stopped run.

    Your thread's latest run is continued in that thread, once, on the published version if that is newer.
    """
    run, version = run_or_404(request.user, run_id), None
    if body.version == run.version.number:
        version = run.version
    elif body.version is not None:
        version = version_to_run(request.user, team_or_404(request.user, run.team_id), body.version)
    return Status(201, run_json(actions.fork_run(run, request.user, body, version)))
