"""Whom a team is shared with."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from designer import actions
from designer.access import team_or_404
from swarmstudio.accounts.access import UserRequest
from swarmstudio.errors import Refused


class ShareForm(forms.Form):
    username = forms.CharField(max_length=150)
    access = forms.ChoiceField(label="They may", choices=[("view", "View and run"), ("edit", "Edit")])


@require_http_methods(["GET", "POST"])
def share(request: UserRequest, id: UUID) -> HttpResponse:
    team = team_or_404(request.user, id)
    actions.require_owner(team, request.user, "share")
    form = ShareForm(request.POST or None)
    if form.is_valid():
        try:
            given = actions.share(
                team, request.user, form.cleaned_data["username"], form.cleaned_data["access"] == "edit"
            )
        except Refused as refusal:
            form.add_error("username", refusal.message)
        else:
            messages.success(request, f"{given}.")
            return redirect("designer:share", id)
    shares = team.shares.select_related("user").order_by("user__username")
    return render(request, "designer/share.html", {"team": team, "form": form, "shares": shares})


@require_POST
def unshare(request: UserRequest, id: UUID, person: int) -> HttpResponse:
    team = team_or_404(request.user, id)
    actions.unshare(team, request.user, get_object_or_404(team.shares, user=person).user)
    return redirect("designer:teams") if person == request.user.id else redirect("designer:share", id)
