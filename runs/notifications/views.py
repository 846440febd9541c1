"""What the Notifications section of Use it posts to, and the admin's page of channels."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from designer.views.use import back_to, owned_team, render_page
from runs.notifications import actions
from runs.notifications.forms import ChannelChoiceForm, ChannelForm, WebhookForm
from runs.notifications.models import Channel, Delivery
from swarmstudio.accounts.access import UserRequest, admin_only
from swarmstudio.errors import Refused
from swarmstudio.web.requests import studio_address

SECTION = "notifications"


@require_POST
def add_webhook(request: UserRequest, team_id: UUID) -> HttpResponse:
    team, form = owned_team(request, team_id), WebhookForm(request.POST)
    try:
        if form.is_valid():
            secret = actions.add_webhook(team, request.user, studio=studio_address(request), **form.cleaned_data)[1]
            return render_page(request, team, webhook_secret=secret)
    except Refused as refusal:
        form.add_error("url", refusal.message)
    return render_page(request, team, status=400, webhook_form=form)


@require_POST
def add_channel(request: UserRequest, team_id: UUID) -> HttpResponse:
    team, form = owned_team(request, team_id), ChannelChoiceForm(request.POST)
    if not form.is_valid():
        return render_page(request, team, status=400, channel_form=form)
    chosen = form.cleaned_data
    actions.add_channel(team, request.user, chosen["channel"].id, chosen["events"], studio_address(request))
    return back_to(team, SECTION)


@require_POST
def remove(request: UserRequest, team_id: UUID, id: UUID) -> HttpResponse:
    team = owned_team(request, team_id)
    actions.remove(team, request.user, id)
    return back_to(team, SECTION)


@require_POST
def send_test(request: UserRequest, team_id: UUID, id: UUID) -> HttpResponse:
    team = owned_team(request, team_id)
    actions.send_test(team, request.user, id)
    return back_to(team, SECTION)


@require_POST
def send_again(request: UserRequest, team_id: UUID, id: UUID) -> HttpResponse:
    team = owned_team(request, team_id)
    actions.send_again(team, request.user, id)
    return back_to(team, SECTION)


@require_safe
def log(request: UserRequest, team_id: UUID) -> HttpResponse:
    template = "notifications/log.html" if "HX-Request" in request.headers else "notifications/log_page.html"
    return render(request, template, {"team": owned_team(request, team_id)})


@admin_only
@require_http_methods(["GET", "HEAD", "POST"])
def channels(request: UserRequest, id: int | None = None) -> HttpResponse:
    """The list, with a form for a new channel or for the one with this id."""
    edited = Channel() if id is None else get_object_or_404(Channel, id=id)
    form = ChannelForm(edited, request.POST or None)
    try:
        if form.is_valid():
            edited.name = form.cleaned_data["name"]
            actions.save_channel(request.user, edited, form.cleaned_data["url"])
            return redirect("notifications:channels")
    except Refused as refusal:
        form.add_error("url" if refusal.code == "bad_url" else "name", refusal.message)
    tried = Delivery.objects.exclude(attempted=None).order_by("-attempted")
    listed = Channel.objects.annotate(teams=Count("subscriptions")).order_by("name")
    rows = [(channel, tried.filter(subscription__channel=channel).first()) for channel in listed]
    shown = {"rows": rows, "form": form, "is_new": id is None}
    return render(request, "notifications/channels.html", shown, status=400 if form.is_bound else 200)


@admin_only
@require_POST
def try_channel(request: UserRequest, id: int) -> HttpResponse:
    channel = get_object_or_404(Channel, id=id)
    try:
        actions.try_channel(channel)
        messages.success(request, f"{channel.name} took the test.")
    except Refused as refusal:
        messages.error(request, refusal.message)
    return redirect("notifications:channels")


@admin_only
@require_POST
def delete_channel(request: UserRequest, id: int) -> HttpResponse:
    actions.delete_channel(request.user, get_object_or_404(Channel, id=id))
    return redirect("notifications:channels")
