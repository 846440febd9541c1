"""One eval: its grid, the runs behind a cell, and what can be done with it."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from designer.access import can_edit
from designer.models import Team
from runs.evals import actions
from runs.evals.access import eval_or_404
from runs.evals.cases.case import Case
from runs.evals.models import SavedCase
from runs.evals.reports import junit
from runs.evals.reports.representation import results_json
from runs.evals.reports.results import PassCount, results
from runs.evals.running.judge import BEST_SCORE
from swarmstudio.accounts.access import UserRequest
from swarmstudio.web.requests import attachment

_TRIALS_A_PAGE = 50


@require_safe
def grid(request: UserRequest, team_id: UUID, eval_id: UUID) -> HttpResponse:
    evaluation = eval_or_404(request.user, eval_id, team=team_id)
    context = {
        "team": evaluation.team,
        "eval": evaluation,
        "results": results(evaluation, request.GET.get("baseline", "")),
    }
    return render(request, "evals/grid.html" if "HX-Request" in request.headers else "evals/results.html", context)


@require_safe
def cell(request: UserRequest, team_id: UUID, eval_id: UUID, column_id: int, number: int | None = None) -> HttpResponse:
    """The runs of one case on a column, or of all cases."""
    evaluation = eval_or_404(request.user, eval_id, team=team_id)
    column = get_object_or_404(evaluation.columns, id=column_id)
    trials = evaluation.trials.filter(column=column).order_by("case_number", "attempt")
    if number is not None:
        if not 1 <= number <= len(evaluation.cases):
            raise Http404("This eval has no such case.")
        trials = trials.filter(case_number=number)
    case = evaluation.cases[number - 1] if number else None
    context = {
        "team": evaluation.team,
        "eval": evaluation,
        "column": column,
        "case": case,
        "saved": _saved(evaluation.team, case) if case and can_edit(request.user, evaluation.team) else None,
        "tally": PassCount(list(trials)),
        "page": Paginator(trials.prefetch_related("run"), _TRIALS_A_PAGE).get_page(request.GET.get("page")),
        "best_score": BEST_SCORE,
    }
    return render(request, "evals/cell.html", context)


def _saved(team: Team, case: Case) -> SavedCase | None:
    """An eval keeps copies of its cases, so one that was edited since is known by its title, if no other has it."""
    named = [saved for saved in team.cases.all() if saved.case.title == case.title]
    return named[0] if len(named) == 1 else next((saved for saved in named if saved.case == case), None)


@require_safe
def as_json(request: UserRequest, team_id: UUID, eval_id: UUID) -> HttpResponse:
    found = results_json(results(eval_or_404(request.user, eval_id, team=team_id)))
    return JsonResponse(found, headers=attachment("eval.json"))


@require_safe
def as_junit(request: UserRequest, team_id: UUID, eval_id: UUID) -> HttpResponse:
    found = junit.write(results(eval_or_404(request.user, eval_id, team=team_id)))
    return HttpResponse(found, "application/xml", headers=attachment("junit.xml"))


@require_POST
def stop(request: UserRequest, team_id: UUID, eval_id: UUID) -> HttpResponse:
    evaluation = eval_or_404(request.user, eval_id, team=team_id)
    actions.stop_eval(evaluation, request.user)
    return redirect(evaluation)


@require_POST
def delete(request: UserRequest, team_id: UUID, eval_id: UUID) -> HttpResponse:
    actions.delete_eval(eval_or_404(request.user, eval_id, team=team_id), request.user)
    messages.success(request, "Deleted the eval. Its runs are still in the history.")
    return redirect("evals:overview", team_id)
