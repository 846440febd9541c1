"""What a team's owner does under Use it: its tokens, its secrets, and erasing a guest."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from designer.toolshed import actions as toolshed
from designer.toolshed.forms import SecretForm
from designer.views.use import back_to, owned_team, render_page
from runs.guests import erasing, tokens
from runs.guests.models import NAME_LENGTH
from runs.models import GUEST_LENGTH
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine.lint.scope import listed
from swarmstudio.text import counted


class TeamTokenForm(forms.Form):
    name = forms.CharField(
        label="What will use it",
        max_length=NAME_LENGTH,
        widget=forms.TextInput({"placeholder": "Our website’s server", "dir": "auto", "autocomplete": "off"}),
    )


class EraseForm(forms.Form):
    guest = forms.CharField(
        label="The guest’s id",
        max_length=GUEST_LENGTH,
        strip=False,
        widget=forms.TextInput({"dir": "auto", "autocomplete": "off"}),
    )


@require_POST
def make_token(request: UserRequest, team_id: UUID) -> HttpResponse:
    team, form = owned_team(request, team_id), TeamTokenForm(request.POST, auto_id="token-%s")
    if not form.is_valid():
        return render_page(request, team, 400, token_form=form)
    secret, _ = tokens.issue_team_token(team, request.user, form.cleaned_data["name"])
    return render_page(request, team, made_token=secret)


@require_POST
def revoke_token(request: UserRequest, team_id: UUID, token_id: int) -> HttpResponse:
    team = owned_team(request, team_id)
    tokens.revoke_team_token(team, request.user, token_id)
    messages.success(request, "The token is revoked, with the guest tokens that it made.")
    return back_to(team, "tokens")


@require_POST
@sensitive_post_parameters("value")
def save_secret(request: UserRequest, team_id: UUID) -> HttpResponse:
    team, form = owned_team(request, team_id), SecretForm(request.POST, auto_id="secret-%s")
    if not form.is_valid():
        return render_page(request, team, 400, secret_form=form)
    secret = toolshed.save_team_secret(team, **form.cleaned_data)
    messages.success(request, f"Saved {secret.name} for the team’s runs.")
    return back_to(team, "secrets")


@require_POST
def delete_secret(request: UserRequest, team_id: UUID, name: str) -> HttpResponse:
    team = owned_team(request, team_id)
    toolshed.delete_team_secret(team, name)
    messages.success(request, f"Deleted {name}.")
    return back_to(team, "secrets")


@require_POST
def erase_guest(request: UserRequest, team_id: UUID) -> HttpResponse:
    team, form = owned_team(request, team_id), EraseForm(request.POST, auto_id="erase-%s")
    if not form.is_valid():
        return render_page(request, team, 400, erase_form=form)
    erased = erasing.erase_guest(team, request.user, form.cleaned_data["guest"])
    if erased.runs or erased.facts:
        messages.success(request, f"Erased {counted(erased.runs, 'run')} and {counted(erased.facts, 'fact')}.")
    else:
        messages.warning(request, "No run or remembered fact has that guest. An id must match exactly.")
    if erased.versions:
        holding = listed(f"v{number}" for number in erased.versions)
        messages.warning(request, f"Versions never change, so an example from this guest is still in {holding}.")
    return back_to(team, "guests")
