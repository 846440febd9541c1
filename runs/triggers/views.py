"""What the Triggers section of Use it posts to."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from designer.models import Team
from designer.views.use import back_to, owned_team, render_page
from runs.triggers import actions, cron, firing
from runs.triggers.forms import TriggerForm
from runs.triggers.models import CRON_LENGTH, Trigger
from swarmstudio.accounts.access import UserRequest
from swarmstudio.errors import Refused
from swarmstudio.web.requests import studio_address

SECTION = "triggers"


@require_POST
def add(request: UserRequest, team_id: UUID, kind: str) -> HttpResponse:
    team = owned_team(request, team_id)
    form = TriggerForm(Trigger(team=team, kind=kind), request.POST)
    try:
        if form.is_valid():
            path = actions.add(team, request.user, kind, form.values)[1]
            return _showing_address(request, team, path) if path else back_to(team, SECTION)
    except Refused as refusal:
        form.refuse(refusal)
    return render_page(request, team, status=400, trigger_form=form)


@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: UserRequest, team_id: UUID, id: UUID) -> HttpResponse:
    team = owned_team(request, team_id)
    form = TriggerForm(actions.trigger_or_404(team, request.user, id), request.POST or None)
    try:
        if form.is_valid():
            actions.change(team, request.user, id, form.values)
            return back_to(team, SECTION)
    except Refused as refusal:
        form.refuse(refusal)
    return render_page(request, team, status=400 if form.is_bound else 200, trigger_form=form)


@require_POST
def pause(request: UserRequest, team_id: UUID, id: UUID, paused: bool) -> HttpResponse:
    team = owned_team(request, team_id)
    actions.change(team, request.user, id, {"paused": paused})
    return back_to(team, SECTION)


@require_POST
def run_now(request: UserRequest, team_id: UUID, id: UUID) -> HttpResponse:
    return redirect(firing.run_now(actions.trigger_or_404(owned_team(request, team_id), request.user, id)))


@require_POST
def replace_address(request: UserRequest, team_id: UUID, id: UUID) -> HttpResponse:
    team = owned_team(request, team_id)
    return _showing_address(request, team, actions.replace_address(team, request.user, id))


@require_POST
def delete(request: UserRequest, team_id: UUID, id: UUID) -> HttpResponse:
    team = owned_team(request, team_id)
    actions.delete(team, request.user, id)
    return back_to(team, SECTION)


@require_safe
def preview(request: UserRequest) -> HttpResponse:
    """The next times of what is being typed."""
    expression, zone = request.GET.get("cron", "")[:CRON_LENGTH].strip(), request.GET.get("timezone", "UTC")
    if not expression:
        return HttpResponse()
    try:
        cron.check(expression, zone)
    except Refused as refusal:
        return render(request, "triggers/times.html", {"problem": refusal.message})
    times = {"words": cron.in_words(expression), "times": cron.next_times(expression, zone)}
    return render(request, "triggers/times.html", times)


def _showing_address(request: UserRequest, team: Team, path: str) -> HttpResponse:
    return render_page(request, team, trigger_address=studio_address(request) + path)
