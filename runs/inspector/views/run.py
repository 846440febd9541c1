"""The pages of a run, and what they fetch."""

from uuid import UUID

from django.db.models import Q
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render

from runs.access import is_in_charge, may_review, run_or_404, runs_for
from runs.inspector import details, page
from runs.inspector.compare import compare
from runs.inspector.export import FORMATS
from runs.inspector.views.parameters import whole_number
from runs.store import files, log
from runs.store.log import LAST_SEQ
from swarmstudio.accounts.access import UserRequest
from swarmstudio.web.requests import attachment, file_stem

LISTED_RUNS = 30


def run_page(request: UserRequest, id: UUID) -> HttpResponse:
    run = run_or_404(request.user, id)
    visible = runs_for(request.user).brief()
    context = {
        "run": run,
        "page": page.describe(run, request.user),
        "attachments": files.attached(run),
        "may_stop": not run.observed and (request.user.is_staff or is_in_charge(request.user, run)),
        "may_review": may_review(request.user, run),
        "original": visible.filter(id=run.forked_from_id).first() if run.forked_from_id else None,
        "forks": visible.filter(forked_from=run)[:LISTED_RUNS],
    }
    return render(request, "inspector/run.html", context)


def model_call(request: UserRequest, id: UUID, seq: int) -> JsonResponse:
    return JsonResponse(details.model_call(run_or_404(request.user, id), min(seq, LAST_SEQ)))


def output(request: UserRequest, id: UUID) -> JsonResponse:
    run, at = run_or_404(request.user, id), whole_number(request, "at")
    return JsonResponse(details.output(run, at) | {"files": [file.model_dump() for file in files.made(run, at)]})


def event_list(request: UserRequest, id: UUID) -> JsonResponse:
    run = run_or_404(request.user, id)
    return JsonResponse({"events": details.event_list(run, min(whole_number(request, "at"), run.events.count()))})


def event(request: UserRequest, id: UUID, seq: int) -> HttpResponse:
    run = run_or_404(request.user, id)
    get_object_or_404(run.events.only("id"), seq=seq)
    return HttpResponse(log.lines(run.id, seq - 1, 1), content_type="application/json")


def export(request: UserRequest, id: UUID, suffix: str) -> HttpResponse:
    run = run_or_404(request.user, id)
    if suffix not in FORMATS:
        raise Http404(f"A run can be exported as {', '.join(FORMATS)}.")
    headers = attachment(f"{file_stem(run.title[:50], 'run')}.{suffix}")
    return HttpResponse(FORMATS[suffix].write(run), content_type=FORMATS[suffix].content_type, headers=headers)


def compare_runs(request: UserRequest, id: UUID) -> HttpResponse:
    run = run_or_404(request.user, id)
    # An id, or the address of a run as it is pasted.
    if wanted := request.GET.get("with", "").split("/runs/")[-1].split("/")[0].strip():
        comparison = compare(run, run_or_404(request.user, wanted))
        return render(request, "inspector/compare.html", {"run": run, "comparison": comparison})
    others = runs_for(request.user).exclude(id=run.id).brief().select_related("version").defer("version__document")
    related = Q(forked_from=run) | (Q(id=run.forked_from_id) if run.forked_from_id else Q())
    candidates = [*others.filter(related)[:LISTED_RUNS], *others.filter(team=run.team).exclude(related)[:LISTED_RUNS]]
    return render(request, "inspector/compare_with.html", {"run": run, "candidates": candidates})
