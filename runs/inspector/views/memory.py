"""The Memory page: what agents have remembered about a user, who alone can see and delete it."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import JSONObject
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from runs import actions
from runs.models import GuestSpace, Memory, Run
from swarmstudio.accounts.access import UserRequest
from swarmstudio.text import counted

FACTS_A_PAGE = 200


def memory(request: UserRequest) -> HttpResponse:
    runs = Run.objects.filter(thread=OuterRef("thread")).order_by("number")
    facts = (
        Memory.objects.filter(owner=request.user, guest_space=GuestSpace.OWNER)
        .annotate(team_name=F("team__name"), title=Subquery(runs.values("title")[:1]))
        .annotate(first_run=Subquery(runs.values("id")[:1]))
        .annotate(place=JSONObject(thread="thread", guest="guest"))
        .order_by("team__name", "team_id", "guest", F("thread__created").desc(nulls_first=True), "thread_id", "key")
    )
    page = Paginator(facts, FACTS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "inspector/memory.html", {"page": page})


@require_POST
def forget_fact(request: UserRequest, id: int) -> HttpResponse:
    return _forget(request, Memory.objects.filter(id=id))


@require_POST
def forget_thread(request: UserRequest, id: UUID) -> HttpResponse:
    return _forget(request, Memory.objects.filter(thread_id=id))


@require_POST
def forget_team(request: UserRequest, id: UUID) -> HttpResponse:
    return _forget(request, Memory.objects.filter(team_id=id))


def _forget(request: UserRequest, facts: QuerySet[Memory]) -> HttpResponse:
    deleted = actions.forget(request.user, facts)
    messages.success(request, f"Deleted {counted(deleted, 'fact')}.")
    return redirect("inspector:memory")
