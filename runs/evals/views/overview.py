"""A team's Evals tab: its cases, the form that runs them, and the evals so far."""

from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from designer.access import can_edit, team_or_404
from designer.models import Team
from designer.toolshed.consent import ConsentNeeded
from runs.evals import actions
from runs.evals.access import evals_for
from runs.evals.cases import mismatch
from runs.evals.models import SavedCase, Trial
from runs.evals.running.plan import check_size
from runs.evals.start_form import EvalForm
from swarmstudio.accounts.access import UserRequest
from swarmstudio.errors import Refused

_CASES_A_PAGE = 50
_EVALS_A_PAGE = 15


@require_http_methods(["GET", "HEAD", "POST"])
def overview(request: UserRequest, team_id: UUID) -> HttpResponse:
    team = team_or_404(request.user, team_id)
    form = EvalForm(request.POST if request.method == "POST" else None, request.user, team)
    consent_url = ""
    if form.is_valid():
        try:
            return redirect(actions.start_eval(request.user, form.plan()))
        except ConsentNeeded as needed:
            consent_url = needed.url
        except Refused as refusal:
            advice = " Nothing was started. Look at the draft, or start again to run it as it is now."
            form.add_error(None, refusal.message + (advice if refusal.code == "conflict" else ""))
    return render(request, "evals/overview.html", _context(request, team, form) | {"consent_url": consent_url})


@require_POST
def size(request: UserRequest, team_id: UUID) -> HttpResponse:
    """How many runs the form would start."""
    form = EvalForm(request.POST, request.user, team_or_404(request.user, team_id))
    if not form.is_valid():
        return render(request, "evals/size.html", {"problem": next(iter(form.errors.values()))[0]})
    try:
        check_size(form.size)
    except Refused as refusal:
        return render(request, "evals/size.html", {"problem": refusal.message})
    return render(request, "evals/size.html", {"size": form.size})


def page_listing(saved: SavedCase) -> str:
    number = saved.team.cases.filter(id__lt=saved.id).count() // _CASES_A_PAGE + 1
    return reverse("evals:overview", args=[saved.team_id], query={"cases_page": number} if number > 1 else None)


def _context(request: UserRequest, team: Team, form: EvalForm) -> dict[str, object]:
    cases = Paginator(form.saved, _CASES_A_PAGE).get_page(request.GET.get("cases_page"))
    listed = {saved.id for saved in cases}
    others = [str(saved.id) for saved in form.saved if saved.id not in listed]
    if "only" in request.GET:
        form.initial["cases"] = [request.GET["only"]]
    else:
        form.initial.update(cases=list(map(str, listed)), others=",".join(others))
    graph, chosen = mismatch.current_graph(team), set(form["cases"].value())
    return {
        "team": team,
        "editor": can_edit(request.user, team),
        "form": form,
        "size": None if form.has_error("repeat") else form.size,
        "cases": cases,
        "others": others,
        "rows": [
            (saved, str(saved.id) in chosen, mismatch.warnings(saved.case, graph) if graph else []) for saved in cases
        ],
        **_evals_so_far(request, team),
    }


def _evals_so_far(request: UserRequest, team: Team) -> dict[str, object]:
    """Only the trials of this page's evals are counted."""
    evals = evals_for(request.user).filter(team=team).order_by("-created")
    page = Paginator(evals.values_list("id", flat=True), _EVALS_A_PAGE).get_page(request.GET.get("page"))
    counted = (
        evals.filter(id__in=list(page))
        .defer("documents")
        .prefetch_related("columns__version")
        .annotate(
            planned=Count("trials"),
            done=Count("trials", filter=Q(trials__status__in=Trial.DONE)),
            total=Count("trials", filter=Q(trials__status__in=Trial.COUNTED)),
            passed=Count("trials", filter=Q(trials__status=Trial.Status.PASSED)),
        )
    )
    return {"page": page, "evals": counted}
