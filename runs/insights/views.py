"""A team's Insights tab."""

from uuid import UUID

from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from designer.access import teams_for
from runs.access import runs_for, teams_of_runs
from runs.history.filters import RunFilter
from runs.insights.display import Display
from runs.insights.insight import filters_in, insight_into
from swarmstudio.accounts.access import UserRequest
from swarmstudio.errors import Refused


@require_safe
def insights(request: UserRequest, team_id: UUID) -> HttpResponse:
    team = get_object_or_404(teams_of_runs(request.user), id=team_id)
    filters = filters_in(request.GET, request.user, team)
    visible = runs_for(request.user).filter(team=team).exclude(ended=None)
    query = request.GET.copy()
    query.update(filters)
    context: dict[str, object] = {
        "team": team,
        "may_open": teams_for(request.user).filter(id=team.id).exists(),
        "form": RunFilter(query, visible, request.user).form,
        "filters": filters,
        "versions": team.versions.filter(Exists(visible.filter(version=OuterRef("pk")))).defer("document"),
    }
    try:
        insight = insight_into(team, request.user, filters)
    except Refused as refusal:
        return render(request, "insights/insights.html", context | {"problem": refusal.message}, status=400)
    if insight.figures.overall.runs:
        context |= {"insight": insight, "overall": insight.figures.overall, "display": Display(insight)}
    return render(request, "insights/insights.html", context)
