"""Giving verdicts: in the queue of unreviewed runs, and in the strip on a run's own page."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from designer.access import teams_for
from designer.models import Team
from runs import findings
from runs.access import reviewable_runs, runs_for
from runs.chat.models import Thumb
from runs.history.filters import RunFilter
from runs.inspector import values
from runs.models import UNFINISHED, Run, RunQuerySet
from runs.review import actions, filter_bar
from runs.review.forms import ReviewForm
from runs.review.models import Review, Verdict, reviews_for
from runs.routing import correction_form, corrections
from runs.routing.models import Correction
from runs.store import log
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.records import State, Turn
from swarmstudio.errors import Refused

# Not a join, for which SQLite would read every run.
_THUMBS_DOWN = Q(id__in=Thumb.objects.filter(up=False).values("run"))
_COUNTED = 1000
_TURNS_SHOWN = 100
_UNDONE_AT_MOST = 10


@require_http_methods(["GET", "HEAD", "POST"])
def queue(request: UserRequest) -> HttpResponse:
    """One run at a time: thumbs down, then newest first. Each has its own address, so Back returns to it."""
    run_filter = RunFilter(request.GET, reviewable_runs(request.user), request.user)
    teams = Team.objects.all() if request.user.is_staff else teams_for(request.user, observed=True)
    if not (
        request.user.is_staff
        or teams_for(request.user, edit=True, observed=True).exists()
        or run_filter.queryset.exists()
    ):
        raise Refused("The review queue is for admins, and for those who edit a team.", 403, "forbidden")
    waiting = run_filter.unreviewed.exclude(status__in=UNFINISHED).order_by("-created", "-id")
    context: dict[str, Any] = {"filters": filter_bar.context(run_filter, teams, without=("verdict",))}
    judged = request.GET.getlist("judged")[-_UNDONE_AT_MOST:]
    last = _verdict_on(judged[-1], request.user) if judged else None
    if "undo" in request.POST:
        return _undo(request, last, judged[:-1])
    context |= {"last": last, "corrected": _corrections_with(last).first() if last else None}
    if "run" not in request.GET:
        first = _first(waiting.filter(_THUMBS_DOWN)) or _first(waiting)
        if first is None:
            return render(request, "review/queue.html", context)
        return redirect(_queue_url(request.GET, first, judged))
    run = actions.reviewable_or_404(request.user, request.GET["run"])
    following = _after(run, waiting)
    is_correction = "correct" in request.POST
    is_wrong = is_correction and not correction_form.confirms(run, request.POST)
    if is_correction:
        error = _correct(request, run, is_wrong)
    else:
        error = _save(request, run) if request.method == "POST" else ""
    if request.method == "POST" and not error:
        if is_wrong or (request.POST.get("verdict") and not request.POST.get("turn")):
            return redirect(_queue_url(request.GET, following, [*judged, str(run.id)]))
        return redirect(request.get_full_path())
    left = waiting.order_by()[: _COUNTED + 1].count()
    place = {"following": _queue_url(request.GET, following), "left": min(left, _COUNTED), "more_left": left > _COUNTED}
    graph, state = log.graph_and_state(run)
    refused = {"error": error, "typed": request.POST} if is_correction else {}
    context["correction"] = correction_form.context(run, request.user, state=state) | refused
    context |= _story(graph, state) | _reviews(request, run, "" if is_correction else error)
    return render(request, "review/queue.html", context | place)


@require_http_methods(["GET", "HEAD", "POST"])
def panel(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = actions.reviewable_or_404(request.user, run_id)
    error = _save(request, run) if request.method == "POST" else ""
    return render(request, "review/panel.html", _reviews(request, run, error))


@require_POST
def withdraw(request: UserRequest, review_id: int) -> HttpResponse:
    review = get_object_or_404(reviews_for(request.user), pk=review_id, run__in=runs_for(request.user))
    actions.withdraw_review(review, request.user)
    return render(request, "review/reviews.html", _reviews(request, review.run))


def _verdict_on(run_id: str, user: User) -> Review | None:
    try:
        return (
            user.reviews.filter(run__in=runs_for(user).filter(id=UUID(run_id)), turn=None).exclude(verdict="").first()
        )
    except ValueError:
        return None


def _undo(request: UserRequest, review: Review | None, earlier: list[str]) -> HttpResponse:
    if review is None:
        messages.warning(request, "That verdict was already taken back, or its run was deleted.")
    else:
        made = list(_corrections_with(review))
        with transaction.atomic():
            for correction in made:
                corrections.withdraw(correction, request.user)
            actions.undo_verdict(review, request.user)
        what = "your correction and " if made else ""
        messages.success(request, f"Took back {what}your verdict, “{review.get_verdict_display()}”, on this run.")
    return redirect(_queue_url(request.GET, review.run_id if review else None, earlier))


def _corrections_with(review: Review) -> QuerySet[Correction]:
    """Those that were made by the key that gave this verdict."""
    return Correction.objects.filter(run=review.run_id, author=review.reviewer_id, created__gte=review.updated)


def _correct(request: UserRequest, run: Run, is_wrong: bool) -> str:
    """A run that went the wrong way is a bad one. Gives what was wrong, if anything was."""
    before = run.reviews.filter(reviewer=request.user, turn=None).first() or Review()
    try:
        with transaction.atomic():
            if is_wrong:
                actions.review_run(run, request.user, Verdict.BAD, before.note)
            correction_form.submit(run, request.user, request.POST)
    except Refused as refusal:
        return refusal.message
    return ""


def _save(request: UserRequest, run: Run) -> str:
    """Gives what was wrong, if anything was."""
    form = ReviewForm(request.POST)
    if not form.is_valid():
        return " ".join(f"{name.title()}: {errors[0]}" for name, errors in form.errors.items())
    typed = form.cleaned_data
    # The form adds to what the reviewer said before: a note keeps their verdict, and goes below their notes.
    before = run.reviews.filter(reviewer=request.user, turn=typed["turn"]).first() or Review()
    is_news = typed["note"] and not f"\n\n{before.note}".endswith(f"\n\n{typed['note']}")
    note = f"{before.note}\n\n{typed['note']}" if is_news else before.note
    try:
        actions.review_run(run, request.user, typed["verdict"] or before.verdict, note, typed["turn"])
    except Refused as refusal:
        return refusal.message
    return ""


def _reviews(request: UserRequest, run: Run, error: str = "") -> dict[str, Any]:
    return {
        "run": run,
        "reviews": reviews_for(request.user).filter(run=run).select_related("reviewer"),
        "error": error,
        "typed": request.POST if error else {},
        "note_length": Review.NOTE_LENGTH,
    }


def _story(graph: Graph, state: State) -> dict[str, Any]:
    shown = values.turns_in_brief(state)[:_TURNS_SHOWN]
    return {
        "turns": [
            (turn, graph.colour(turn.node), values.item_label(values.outer_item(state, turn)), _calls(turn))
            for turn in shown
        ],
        "more_turns": len(state.turns) - len(shown),
        "inputs": [*state.start.inputs.items()],
        "guard_verdicts": values.guard_verdicts(state),
        "variables": values.variables(graph, state),
        "findings": findings.find(graph, state),
    }


def _calls(turn: Turn) -> list[tuple[str, list[Any]]]:
    return [(name, [*arguments.values()]) for name, arguments, _ in values.calls_of(turn)]


def _after(run: Run, waiting: RunQuerySet) -> UUID | None:
    later = waiting.filter(Q(created__lt=run.created) | Q(id__lt=run.id), created__lte=run.created)
    if Run.objects.filter(_THUMBS_DOWN, id=run.id).exists():
        return _first(later.filter(_THUMBS_DOWN)) or _first(waiting.exclude(_THUMBS_DOWN))
    return _first(later.exclude(_THUMBS_DOWN))


def _first(runs: RunQuerySet) -> UUID | None:
    return runs.values_list("id", flat=True).first()


def _queue_url(query: QueryDict, run_id: UUID | None, judged: Sequence[str] = ()) -> str:
    """With no run, the queue starts again from the newest, and so comes back to those that were skipped.

    `judged` are the runs whose verdicts led here, which Undo takes back from the last.
    """
    query = query.copy()
    query.setlist("judged", list(judged))
    query.setlist("run", [str(run_id)] if run_id else [])
    return f"{reverse('review:queue')}?{query.urlencode()}"
