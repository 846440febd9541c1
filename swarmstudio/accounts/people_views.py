"""The People page, where admins invite, promote and deactivate."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from swarmstudio.accounts import links, people
from swarmstudio.accounts.access import UserRequest, admin_only
from swarmstudio.accounts.forms import InviteForm
from swarmstudio.text import counted
from swarmstudio.web.requests import studio_address


@admin_only
@never_cache
def people_list(request: UserRequest) -> HttpResponse:
    form = InviteForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return _page(request, form)
    path = links.invite(request.user, form.cleaned_data["note"], admin=form.cleaned_data["admin"])
    return _page(request, InviteForm(), path, "Send this link to the person you invite. It works once, for 7 days.")


@admin_only
@never_cache
@require_POST
def reset_password(request: UserRequest, user_id: int) -> HttpResponse:
    person = get_object_or_404(people.everyone(), pk=user_id)
    path = links.for_new_password(person, by=request.user)
    advice = f"Send this link to {person} to set a password. It works once, for a day."
    if count := person.tokens.count():
        advice += f" It offers to revoke their {counted(count, 'API token')}; to end those now, deactivate them."
    return _page(request, InviteForm(), path, advice)


@admin_only
@require_POST
def set_admin(request: UserRequest, user_id: int) -> HttpResponse:
    person = get_object_or_404(people.everyone(), pk=user_id)
    people.set_admin(person, request.POST.get("admin") == "yes", by=request.user)
    messages.success(request, f"{person} is {'now' if person.is_staff else 'no longer'} an admin.")
    return redirect("accounts:people")


@admin_only
@require_POST
def set_active(request: UserRequest, user_id: int) -> HttpResponse:
    person = get_object_or_404(people.everyone(), pk=user_id)
    people.set_active(person, request.POST.get("active") == "yes", by=request.user)
    outcome = "can log in again" if person.is_active else "is deactivated, and their logins and tokens have ended"
    messages.success(request, f"{person} {outcome}.")
    return redirect("accounts:people")


@admin_only
@require_POST
def withdraw_invitation(request: UserRequest, link_id: int) -> HttpResponse:
    if links.open_invitations().filter(pk=link_id).delete()[0]:
        messages.success(request, "The invitation is withdrawn.")
    else:
        messages.warning(request, "That invitation was no longer open. If it was used, its account is in this list.")
    return redirect("accounts:people")


def _page(request: UserRequest, form: InviteForm, link_path: str = "", advice: str = "") -> HttpResponse:
    context = {
        "form": form,
        "people": people.everyone().prefetch_related("identities").order_by("-is_active", "username"),
        "invitations": links.open_invitations(),
        "link": studio_address(request) + link_path if link_path else "",
        "advice": advice,
        "is_public": bool(settings.PUBLIC_URL),
    }
    return render(request, "accounts/people.html", context)
