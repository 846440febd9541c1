"""The forms of the Use it tab that set an address and go back a version."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from designer.access import team_or_404
from designer.production import actions
from designer.production.forms import TeamAddressForm
from designer.views.use import back_to, owned_team, render_page
from swarmstudio.accounts.access import UserRequest
from swarmstudio.errors import Refused


@require_POST
def go_back(request: UserRequest, id: UUID, number: int) -> HttpResponse:
    team = team_or_404(request.user, id, edit=True)
    try:
        version = actions.go_back(team, request.user, seen=number)
        messages.success(request, f"Went back from v{number} to {version}. New runs use it; the draft is unchanged.")
    except Refused as refusal:
        messages.warning(request, refusal.message)
    return back_to(team, "content")


@require_POST
def save_address(request: UserRequest, id: UUID) -> HttpResponse:
    team, form = owned_team(request, id), TeamAddressForm(request.POST, auto_id="address-%s")
    if not form.is_valid():
        return render_page(request, team, 400, address_form=form)
    address = actions.save_address(team, request.user, **form.cleaned_data)
    messages.success(request, f"In this studio, {address.name} is {address.url}.")
    return back_to(team, "addresses")


@require_POST
def delete_address(request: UserRequest, id: UUID, name: str) -> HttpResponse:
    team = team_or_404(request.user, id)
    actions.delete_address(team, request.user, name)
    messages.success(request, f"Deleted {name}.")
    return back_to(team, "addresses")
