"""The encoder's card on the Models page."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from designer.encoder import actions
from swarmstudio.accounts.access import UserRequest, admin_only
from swarmstudio.errors import Refused


@require_GET
def card(request: UserRequest) -> HttpResponse:
    return render(request, "encoder/refreshed.html")


@admin_only
@require_POST
def choose(request: UserRequest) -> HttpResponse:
    name = request.POST.get("encoder", "").strip()
    try:
        actions.choose(request.user, name)
    except Refused as refused:
        messages.error(request, refused.message)
    else:
        messages.success(request, f"The encoder is now {name}." if name else "The studio now has no encoder.")
    return redirect("connections:overview")


@admin_only
@require_POST
def fetch(request: UserRequest) -> HttpResponse:
    actions.start_fetch(request.user)
    return redirect(reverse("connections:overview") + "#encoder")
