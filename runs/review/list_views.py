"""The lists of runs: one's own history, and for admins the live board, everyone's runs and their charts."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, QuerySet
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from designer.access import teams_for
from designer.models import Team
from runs import actions, audit
from runs.access import own_and_shared_runs, run_or_404, runs_for, teams_of_runs
from runs.evals import actions as evals
from runs.history.filters import RunFilter
from runs.history.paging import page_and_total
from runs.models import UNFINISHED, Run
from runs.review import charts, filter_bar, spreadsheet
from runs.review.rows import rows_of
from swarmstudio.accounts.access import UserRequest, admin_only
from swarmstudio.accounts.models import AuditEntry
from swarmstudio.errors import Refused
from swarmstudio.text import counted
from swarmstudio.web.requests import attachment

_CARDS_A_COLUMN = 30
_DAYS_CHARTED = 30


@require_safe
def history(request: UserRequest) -> HttpResponse:
    """One's own runs and one's teams'. As a team's tab, all of its runs that one may see, as Insights count them."""
    user, teams = request.user, teams_for(request.user, observed=True)
    own = RunFilter(request.GET, own_and_shared_runs(user), user)
    own.is_valid()
    chosen = own.form.cleaned_data.get("team")
    team = teams_of_runs(user).filter(id=chosen).first() if chosen else None
    if team is None:
        return render(request, "review/history.html", _list(request, own, teams, without=("user",)))
    visible = RunFilter(request.GET, runs_for(user), user)
    context = _list(request, visible, teams | Team.objects.filter(id=team.id), () if user.is_staff else ("user",))
    about = {"team": team, "everyone": user.is_staff, "may_open": teams.filter(id=team.id).exists()}
    return render(request, "review/team_history.html", context | about)


@admin_only
@require_safe
def all_runs(request: UserRequest) -> HttpResponse:
    return render(request, "review/runs.html", _list(request, _filter_of_all_runs(request), Team.objects.all()))


@admin_only
@require_safe
def board(request: UserRequest) -> HttpResponse:
    counts = dict(Run.objects.unfinished().values_list("status").annotate(runs=Count("*")))
    columns = []
    for status in UNFINISHED:
        oldest = Run.objects.filter(status=status).order_by("created").values_list("id", flat=True)[:_CARDS_A_COLUMN]
        columns.append({"status": status, "count": counts.get(status, 0), "rows": rows_of(list(oldest), request.user)})
    return render(request, "review/board.html", {"columns": columns})


@admin_only
@require_safe
def chart_page(request: UserRequest) -> HttpResponse:
    today = timezone.now().date()
    if not {"since", "until"} & request.GET.keys():
        query = request.GET.copy()
        query["since"] = (today - timedelta(days=_DAYS_CHARTED - 1)).isoformat()
        return redirect(f"{request.path}?{query.urlencode()}")
    run_filter = _filter_of_all_runs(request)
    bar = filter_bar.context(run_filter, Team.objects.all())
    dates = run_filter.form.cleaned_data
    drawn = charts.draw(run_filter.runs, dates.get("since"), min(dates.get("until") or today, today))
    return render(request, "review/charts.html", {"filters": bar, "charts": drawn, "outcomes": charts.OUTCOMES})


@admin_only
@require_safe
def export(request: UserRequest) -> StreamingHttpResponse:
    runs = _filter_of_all_runs(request).runs_or_refuse()
    audit.record(request.user, AuditEntry.Action.EXPORTED, detail=request.GET.urlencode() or "all runs")
    headers = attachment(f"runs-{timezone.now():%Y-%m-%d}.csv")
    return StreamingHttpResponse(spreadsheet.lines(runs), "text/csv; charset=utf-8", headers=headers)


@require_POST
def stop(request: UserRequest) -> HttpResponse:
    unfinished = [run for run in _chosen(request) if not (run.finished or run.observed)]
    for run in unfinished:
        actions.cancel_run(run, request.user)
    count = len(unfinished)
    messages.info(request, f"Told {counted(count, 'run')} to stop." if count else "Nothing was left to stop.")
    return _back(request)


@require_POST
def delete(request: UserRequest) -> HttpResponse:
    chosen = _chosen(request)
    finished = [run for run in chosen if run.finished or run.observed]
    for run in finished:
        with suppress(Http404):  # someone else is deleting it too
            actions.delete_run(run, request.user)
    if finished:
        messages.success(request, f"Deleted {counted(len(finished), 'run')}.")
    if kept := len(chosen) - len(finished):
        messages.warning(request, f"Kept {counted(kept, 'unfinished run')}. Stop a run before you delete it.")
    return _back(request)


@require_POST
def make_cases(request: UserRequest) -> HttpResponse:
    chosen = sorted(_chosen(request), key=lambda run: run.created)
    editable = set(teams_for(request.user, edit=True).values_list("id", flat=True))
    usable = [run for run in chosen if run.finished and run.team_id in editable]
    added = evals.make_cases(usable, request.user)
    if usable:
        same = f" Left out {len(usable) - len(added)} that a case already repeats." if len(added) < len(usable) else ""
        messages.success(request, f"Made {counted(len(added), 'case')}.{same}")
    if pathless := sum(not saved.case.required_agents for saved in added):
        advice = "Tick the right agents on the Evals tab."
        messages.warning(request, f"{counted(pathless, 'run')} did not go well, so no path is expected. {advice}")
    if left := len(chosen) - len(usable):
        messages.warning(request, f"Left out {counted(left, 'run')}: unfinished, or of a team that you cannot edit.")
    return _back(request)


@require_POST
def compare(request: UserRequest) -> HttpResponse:
    chosen = sorted(_chosen(request), key=lambda run: run.created)
    if len(chosen) != 2:
        raise Refused("Tick exactly two runs to compare them.")
    return redirect(f"{chosen[0].get_absolute_url()}compare/?with={chosen[1].id}")


def _filter_of_all_runs(request: UserRequest) -> RunFilter:
    return RunFilter(request.GET, Run.objects.all(), request.user)


def _list(
    request: UserRequest, run_filter: RunFilter, teams: QuerySet[Team], without: tuple[str, ...] = ()
) -> dict[str, Any]:
    page, total = page_and_total(request, run_filter.runs.values_list("id", flat=True), "run")
    return {
        "filters": filter_bar.context(run_filter, teams, without),
        "page": page,
        "may_review": teams_for(request.user, edit=True, observed=True).exists(),
        "rows": rows_of(page.items, request.user),
        "total": total,
    }


def _chosen(request: UserRequest) -> list[Run]:
    ids = set(request.POST.getlist("run"))
    if not ids:
        raise Refused("Tick at least one run.")
    chosen = []
    for run_id in ids:
        with suppress(ValidationError):
            if Run.objects.filter(id=run_id).exists():
                chosen.append(run_or_404(request.user, run_id))
    if not chosen:
        raise Http404("There are no such runs.")
    if gone := len(ids) - len(chosen):
        messages.warning(request, f"{counted(gone, 'ticked run')} had already been deleted.")
    return chosen


def _back(request: UserRequest) -> HttpResponse:
    came_from = request.POST.get("next", "")
    is_ours = came_from.startswith("/") and url_has_allowed_host_and_scheme(came_from, None)
    return redirect(came_from if is_ours else "review:history")
