"""Needs you: the runs that wait for this user, and their teams that cannot run until they agree to the tools."""

import json
from datetime import datetime
from operator import attrgetter
from uuid import UUID

from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Exists, F, OuterRef, Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from designer.models import Team
from designer.toolshed import consent
from designer.toolshed.models import OpenedTeam, TeamSecret
from runs.access import may_answer, own_and_shared_runs
from runs.inspector import approvals
from runs.inspector.items import written
from runs.models import Run
from runs.store import log
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine.events import Asked, Json

RUNS_A_PAGE = 25


def _asking(user: User) -> dict[UUID, list[Json]]:
    """By run, oldest first, the questions that are this user's to answer.

    A run asks while it waits, and also while its other branches work on. An eval answers its own runs.
    """
    runs = own_and_shared_runs(user).unfinished().exclude(pending=[]).exclude(source="eval")
    decided: dict[str, bool] = {}

    def is_theirs(run: Run, asked: Json) -> bool:
        if not run.for_team:
            return True
        if run.guest and asked["kind"] == "question":
            return False
        alike = f"{run.team_id} {asked.get('approvers')}"
        if alike not in decided:
            decided[alike] = may_answer(user, run, asked)
        return decided[alike]

    brief = sorted(runs.only("owner", "team", "for_team", "guest", "pending", "created"), key=attrgetter("created"))
    found = ((run.id, [asked for asked in run.pending if is_theirs(run, asked)]) for run in brief)
    return {run_id: questions for run_id, questions in found if questions}


def _to_agree(user: User) -> list[tuple[Team, str]]:
    """With the page for agreeing. Only teams that have secrets or runs of their own, so that others use them."""
    team = OuterRef("id")
    by_others = Q(Exists(OpenedTeam.objects.filter(team=team))) | ~Q(published__author=F("owner"))
    in_use = Exists(TeamSecret.objects.filter(team=team)) | Exists(Run.objects.filter(team=team, for_team=True))
    teams = Team.objects.filter(by_others, in_use, owner=user, deleted_at=None).select_related("published__team")
    return [
        (each, consent.page_url(each.published))
        for each in teams.order_by("name")
        if each.published and consent.is_needed(user, each.published, for_team=True)
    ]


def _count(user: User) -> int:
    return len(_asking(user)) + len(_to_agree(user))


def count_for_the_nav(request: HttpRequest) -> dict[str, object]:
    """A context processor. Templates call what is callable, so a page with no nav makes no query."""
    user = getattr(request, "user", None)
    return {"needs_you": lambda: _count(user) if isinstance(user, User) else 0}


def count(request: UserRequest) -> JsonResponse:
    return JsonResponse({"count": _count(request.user)})


def needs_you(request: UserRequest) -> HttpResponse:
    asking = _asking(request.user)
    page = Paginator(list(asking), RUNS_A_PAGE).get_page(request.GET.get("page"))
    runs = Run.objects.filter(id__in=list(page)).brief().select_related("team", "thread").order_by("created")
    questions = [(run, asked, _controls(run, asked)) for run in runs for asked in _in_context(run, asking[run.id])]
    context = {"page": page, "questions": questions, "to_agree": _to_agree(request.user)}
    return render(request, "inspector/needs_you.html", context)


def _in_context(run: Run, questions: list[Json]) -> list[Json]:
    earlier, since = approvals.warnings(run), approvals.written_since(run)
    return [_shown(run, asked) | {"earlier": earlier.get(asked.get("tool", "")), "since": since} for asked in questions]


def _has_arguments(run: Run, asked: Json) -> bool:
    if asked["kind"] not in ("approval", "rerun"):
        return False
    return bool(asked["arguments"]) or any(
        isinstance(event, Asked) and event.id == asked["id"] and event.has_arguments
        for event in log.select(run.id, type="asked")
    )


def _shown(run: Run, asked: Json) -> Json:
    arguments = written(asked["arguments"]) if _has_arguments(run, asked) else ""
    given = written(asked["given"]) if asked.get("given") else ""
    deadline = datetime.fromisoformat(asked["deadline"]) if "deadline" in asked else None
    return asked | {"arguments": arguments, "given": given, "deadline": deadline}


def _controls(run: Run, asked: Json) -> str:
    given = {"choices": asked["choices"], "arguments": asked["arguments"]}
    return json.dumps({"run": str(run.id), "question": asked["id"], "wants": asked["kind"], **given})
