"""A team's Evals tab: its cases, the form that runs them, and the evals so far."""

from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from designer.access import can_edit, team_or_404
from designer.models import Team
from designer.toolshed.consent import ConsentNeeded
from runs.evals import actions
from runs.evals.access import evals_for
from runs.evals.cases import mismatch
from runs.evals.models import Trial
from runs.evals.running.plan import check_size
from runs.evals.start_form import EvalForm
from swarmstudio.accounts.access import UserRequest
from swarmstudio.errors import Refused

_EVALS_A_PAGE = 15


@require_http_methods(["GET", "HEAD", "POST"])
def overview(request: UserRequest, team_id: UUID) -> HttpResponse:
    team = team_or_404(request.user, team_id)
    form = EvalForm(request.POST if request.method == "POST" else None, request.user, team)
    if "only" in request.GET:
        form.initial["cases"] = [request.GET["only"]]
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


def _context(request: UserRequest, team: Team, form: EvalForm) -> dict[str, object]:
    graph = mismatch.current_graph(team)
    chosen = set(form["cases"].value())
    evals = (
        evals_for(request.user)
        .filter(team=team)
        .defer("documents")
        .prefetch_related("columns__version")
        .annotate(
            planned=Count("trials"),
            done=Count("trials", filter=Q(trials__status__in=Trial.DONE)),
            total=Count("trials", filter=Q(trials__status__in=Trial.COUNTED)),
            passed=Count("trials", filter=Q(trials__status=Trial.Status.PASSED)),
        )
        .order_by("-created")
    )
    return {
        "team": team,
        "editor": can_edit(request.user, team),
        "form": form,
        "size": None if form.has_error("repeat") else form.size,
        "rows": [
            (saved, str(saved.id) in chosen, mismatch.warnings(saved.case, graph) if graph else [])
            for saved in form.saved
        ],
        "page": Paginator(evals, _EVALS_A_PAGE).get_page(request.GET.get("page")),
    }
