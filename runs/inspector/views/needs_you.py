"""Needs you: the runs that wait for their user."""

import json

from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from runs.inspector.items import written
from runs.models import Run, RunQuerySet
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine.events import Json

RUNS_A_PAGE = 25


def _asking(user: User) -> RunQuerySet:
    """A run asks while it waits, and also while its other branches work on. An eval answers its own runs."""
    return Run.objects.filter(owner=user).unfinished().exclude(pending=[]).exclude(source="eval")


def count_for_the_nav(request: HttpRequest) -> dict[str, object]:
    """A context processor. Templates call what is callable, so a page with no nav makes no query."""
    user = getattr(request, "user", None)
    return {"needs_you": lambda: _asking(user).count() if isinstance(user, User) else 0}


def count(request: UserRequest) -> JsonResponse:
    return JsonResponse({"count": _asking(request.user).count()})


def needs_you(request: UserRequest) -> HttpResponse:
    runs = _asking(request.user).brief().select_related("team").order_by("created")
    page = Paginator(runs, RUNS_A_PAGE).get_page(request.GET.get("page"))
    questions = [(run, asked, _controls(run, asked)) for run in page for asked in map(_shown, run.pending)]
    return render(request, "inspector/needs_you.html", {"page": page, "questions": questions})


def _shown(asked: Json) -> Json:
    arguments = written(asked["arguments"]) if asked["kind"] in ("approval", "rerun") else ""
    return asked | {"arguments": arguments, "given": written(asked["given"]) if asked.get("given") else ""}


def _controls(run: Run, asked: Json) -> str:
    given = {"choices": asked["choices"], "arguments": asked["arguments"]}
    return json.dumps({"run": str(run.id), "question": asked["id"], "wants": asked["kind"], **given})
