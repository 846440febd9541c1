"""The Models page, which everyone sees, and the admins' page of spend caps."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from designer.connections import actions, catalog, directory
from designer.connections.forms import CapsForm, DefaultForm
from designer.connections.models import DefaultModel
from swarmstudio.accounts import audit
from swarmstudio.accounts.access import UserRequest, admin_only
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.errors import Refused
from swarmstudio.providers.registry import PRESETS
from swarmstudio.web.requests import previous_page


def overview(request: UserRequest) -> HttpResponse:
    studio, own = _default_forms(request)
    if studio.is_bound and not request.user.is_staff:
        raise PermissionDenied("Only admins can set the studio's default model.")
    for form, user in ((studio, None), (own, request.user)):
        if form.is_valid():
            try:
                actions.set_default_model(user, form.cleaned_data["model"])
            except Refused as refused:
                form.add_error("model", refused.message)
            else:
                if user is None and form.has_changed():
                    audit.record(request.user, audit.Action.DEFAULT_MODEL, form.cleaned_data["model"] or "none")
                messages.success(request, f"Saved. Your runs use {catalog.default_model(request.user)} by default.")
                return redirect("connections:overview")
    context = {
        "connections": directory.connections().values(),
        "presets": PRESETS.values(),
        "choices": catalog.model_choices(),
        "default_forms": [studio, own] if request.user.is_staff else [own],
        "cap": catalog.monthly_cap(request.user),
    }
    return render(request, "connections/overview.html", context, status=400 if studio.errors or own.errors else 200)


def _default_forms(request: UserRequest) -> tuple[DefaultForm, DefaultForm]:
    chosen: dict[int | None, str] = dict(DefaultModel.objects.values_list("user", "name"))
    sent = {prefix: request.POST for prefix in ("studio", "own") if f"{prefix}-model" in request.POST}
    studios = chosen.get(None, "")
    return (
        DefaultForm(sent.get("studio"), "studio", "For everyone", studios, DRY_RUN),
        DefaultForm(sent.get("own"), "own", "For you", chosen.get(request.user.id, ""), studios or DRY_RUN),
    )


@require_POST
def choose(request: UserRequest) -> HttpResponse:
    """Leave dry-run from wherever the hint is shown. With no model named, lists them, and takes one that is alone."""
    user, name = request.user, request.POST.get("model", "")
    if not name:
        _list_untested(request)
        found = catalog.chat_models()
        name = found[0] if len(found) == 1 else ""
    if name:
        for_everyone = user.is_staff and not DefaultModel.objects.filter(Q(user=None) | Q(user=user)).exists()
        actions.set_default_model(None if for_everyone else user, name)
        if for_everyone:
            audit.record(user, audit.Action.DEFAULT_MODEL, name)
        messages.success(request, f"{name} is now {'everyone’s' if for_everyone else 'your'} default model.")
    return redirect(previous_page(request))


def _list_untested(request: UserRequest) -> None:
    """A connection that the environment gives has had no test. Only admins repeat one, or see why it failed."""
    is_admin = request.user.is_staff
    for connection in directory.connections().values():
        if not connection.listed and (is_admin or not connection.tested):
            connection = actions.check_connection(connection)
        if not connection.listed:
            why = connection.problem if is_admin else "Ask an admin to test it."
            messages.warning(request, f"{connection.name} listed no models. {why}")


@admin_only
def caps(request: UserRequest) -> HttpResponse:
    form = CapsForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        for user, dollars in form.changes():
            actions.set_cap(user, dollars)
            amount = "none" if dollars is None else f"${dollars:,.2f}"
            audit.record(request.user, audit.Action.CAP, f"{user or 'everyone'}: {amount}")
        messages.success(request, "Saved the caps." if form.changes() else "You changed no cap.")
        return redirect("connections:caps")
    return render(request, "connections/caps.html", {"form": form}, status=400 if form.errors else 200)
