"""The form that corrects a run, a team's corrections and examples, and its route tests."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from pydantic import BaseModel

from designer import actions as teams
from designer import examples
from designer.access import team_or_404, version_or_404
from designer.models import Team, Version
from designer.views import versions
from runs.access import run_or_404
from runs.evals.cases.mismatch import current_graph
from runs.inspector.views.parameters import whole_number
from runs.routing import correction_form, corrections, importing, route_tests
from runs.routing.models import RouteTest
from runs.routing.report import RouteReport
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine.spec import MAX_FILE_BYTES
from swarmstudio.errors import Refused
from swarmstudio.web.requests import parsed, previous_page

_CORRECTIONS_A_PAGE = 50


class WantedTest(BaseModel):
    revision: int | None = None
    publishing: bool = False


@require_http_methods(["GET", "HEAD", "POST"])
def correction(request: UserRequest, run_id: UUID) -> HttpResponse:
    user, run = request.user, run_or_404(request.user, run_id)
    team_or_404(user, run.team_id, edit=True)
    if request.method != "POST" and "HX-Request" not in request.headers:
        return redirect(run)
    outcome: dict[str, Any] = {}
    try:
        if "withdraw" in request.POST:
            for made in run.corrections.all():
                if str(made.id) == request.POST["withdraw"]:
                    corrections.withdraw(made, user)
        elif request.method == "POST":
            correction_form.submit(run, user, request.POST)
    except Refused as refusal:
        outcome = {"error": refusal.message, "typed": request.POST}
    form = correction_form.context(run, user, whole_number(request, "turn", default=0)) | outcome
    return render(request, "routing/correction.html", {"correction": form, "in_dialog": True})


@require_http_methods(["GET", "HEAD", "POST"])
def overview(request: UserRequest, team_id: UUID) -> HttpResponse:
    """A POST imports examples."""
    team, problem = team_or_404(request.user, team_id, edit=True), ""
    text, agent = request.POST.get("text", ""), request.POST.get("agent", "")
    if request.method == "POST":
        upload = request.FILES.get("file")
        try:
            data = upload.read(MAX_FILE_BYTES + 1) if upload else text.encode()
            messages.success(request, str(importing.import_examples(team, request.user, agent, data)))
        except Refused as refusal:
            problem = refusal.message
        else:
            return redirect(f"{team.get_absolute_url()}?routes")
    graph = current_graph(team)
    agents = sorted(graph.nodes, key=lambda path: graph.order[path]) if graph else []
    page = Paginator(team.corrections.select_related("author", "case"), _CORRECTIONS_A_PAGE)
    context = {
        "team": team,
        "agents": [path for path in agents if graph and examples.choices(graph, path)],
        "page": page.get_page(request.GET.get("page")),
        "in_draft": examples.every_example(team.document),
    }
    return render(request, "routing/overview.html", context | {"agent": agent, "text": text, "problem": problem})


@require_POST
def change_correction(request: UserRequest, team_id: UUID, correction_id: int) -> HttpResponse:
    team = team_or_404(request.user, team_id, edit=True)
    made = get_object_or_404(team.corrections, id=correction_id)
    if "withdraw" in request.POST:
        corrections.withdraw(made, request.user)
        messages.success(request, "Took back the correction, with its case and its example.")
    else:
        corrections.keep(made, request.POST.get("keep") == "yes")
    return redirect("routing:overview", team.id)


@require_POST
def dismiss_removed(request: UserRequest, team_id: UUID, up_to: int) -> HttpResponse:
    corrections.dismiss_removed(team_or_404(request.user, team_id, edit=True), up_to)
    return redirect(previous_page(request))


@require_http_methods(["GET", "POST"])
def tests(request: UserRequest, team_id: UUID) -> JsonResponse:
    """For the designer: the user's latest test, or with a POST a new one of the draft that they saw."""
    user, team = request.user, team_or_404(request.user, team_id, edit=True)
    if request.method == "GET":
        graph, latest = current_graph(team), team.route_tests.filter(owner=user).first()
        cases = len(route_tests.routed_cases(team, graph)) if graph else 0
        return JsonResponse({"cases": cases, "url": latest and latest.get_absolute_url()})
    wanted = parsed(WantedTest, request)
    version = teams.save_version(team, user, revision=wanted.revision)
    if not wanted.publishing:
        return JsonResponse({"url": route_tests.start(user, version).get_absolute_url()})
    test = route_tests.before_publishing(user, version)
    return JsonResponse({"url": test and test.get_absolute_url()})


@require_POST
def before_publishing(request: UserRequest, team_id: UUID, number: int | None = None) -> HttpResponse:
    """Publish on the Versions tab. With no routes to compare, or with a refusal to show, that tab takes over."""
    team = team_or_404(request.user, team_id, edit=True)
    version = _saved_draft(request, team) if number is None else version_or_404(team, number)
    if test := version and route_tests.before_publishing(request.user, version):
        return redirect(test)
    return versions.index(request, team_id) if number is None else versions.publish(request, team_id, number)


def _saved_draft(request: UserRequest, team: Team) -> Version | None:
    try:
        return teams.save_version(team, request.user, request.POST.get("label", ""), revision=versions.seen(request))
    except Refused:
        return None


@require_safe
def test(request: UserRequest, team_id: UUID, test_id: UUID) -> HttpResponse:
    found = _test_or_404(request, team_id, test_id)
    context = {"team": found.team, "test": found, "report": RouteReport(found)}
    return render(request, "routing/report.html" if "HX-Request" in request.headers else "routing/test.html", context)


@require_POST
def stop_test(request: UserRequest, team_id: UUID, test_id: UUID) -> HttpResponse:
    route_tests.stop(_test_or_404(request, team_id, test_id))
    return HttpResponse(status=204)


def _test_or_404(request: UserRequest, team_id: UUID, test_id: UUID) -> RouteTest:
    team = team_or_404(request.user, team_id, edit=True)
    return get_object_or_404(team.route_tests, id=test_id, owner=request.user)
