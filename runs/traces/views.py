"""How to send traces, and the page of an observed team."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from designer.access import team_or_404, teams_for
from designer.models import Team
from designer.picture import svg
from runs.review.rows import rows_of
from runs.traces import actions
from swarmstudio.accounts import tokens
from swarmstudio.accounts.access import UserRequest
from swarmstudio.text import counted
from swarmstudio.web.requests import studio_address

LATEST_RUNS = 8


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def set_up(request: UserRequest) -> HttpResponse:
    """A POST makes a token, and shows the variables with it filled in."""
    context = {
        "address": studio_address(request),
        "token": tokens.issue(request.user, "Traces") if request.method == "POST" else "",
        "teams": teams_for(request.user, observed=True).filter(observed=True).order_by("-updated").defer("draft"),
    }
    return render(request, "traces/set_up.html", context)


@require_safe
def observed_team(request: UserRequest, id: UUID) -> HttpResponse:
    team = _observed_or_404(request, id)
    latest = list(team.runs.values_list("id", flat=True)[:LATEST_RUNS])
    context = {
        "team": team,
        "picture": mark_safe(svg.draw(team.versions.get().spec)) if team.service.marks else "",
        "rows": rows_of(latest, request.user),
    }
    return render(request, "traces/team.html", context)


@require_POST
def make_team(request: UserRequest, id: UUID) -> HttpResponse:
    team, cases = actions.make_team(_observed_or_404(request, id), request.user)
    stand_ins = " Its tools are stand-ins that give a reply that was seen." if "tools" in team.document else ""
    messages.success(request, f"Made a draft, and {counted(cases, 'case')} from its runs.{stand_ins}")
    return redirect(team)


def _observed_or_404(request: UserRequest, id: UUID) -> Team:
    team = team_or_404(request.user, id, observed=True)
    if not team.observed:
        raise Http404("This is not an observed team.")
    return team
