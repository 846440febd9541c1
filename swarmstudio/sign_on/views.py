"""Leaving for the provider, and coming back from it."""

from datetime import timedelta

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from swarmstudio.accounts import people
from swarmstudio.accounts.access import UserRequest, admin_only
from swarmstudio.errors import Refused
from swarmstudio.sign_on import actions
from swarmstudio.sign_on.config import SignOnConfig
from swarmstudio.submissions.once import repeatable

# The provider is asked again after this long, which is how a leaver or a lost group is noticed.
LOGIN_SECONDS = 12 * 3600
_SECONDS_AT_THE_PROVIDER = 3600


@login_not_required
@never_cache
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    config, wanted = _config(), request.GET.get("next", "")
    from swarmstudio.sign_on import provider

    next_page = wanted if url_has_allowed_host_and_scheme(wanted, request.get_host(), request.is_secure()) else "/"
    if request.user.is_authenticated:
        return HttpResponseRedirect(next_page)
    try:
        address = provider.begin(config, request, provider.Purpose(next_page))
    except Refused as refusal:
        return _back(request, refusal)
    request.session.set_expiry(_SECONDS_AT_THE_PROVIDER)
    return HttpResponseRedirect(address)


@repeatable
@require_POST
def connect(request: UserRequest) -> HttpResponse:
    """Answers with a page that moves on, since the content security policy lets no form lead to another site."""
    config = _config()
    from swarmstudio.sign_on import provider

    address = provider.begin(config, request, provider.Purpose(reverse("accounts:password"), request.user.pk))
    response = render(request, "accounts/to_provider.html", {"address": address, "name": config.name})
    response["Refresh"] = f"0; url={address}"
    return response


@login_not_required
@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    config = _config()
    from swarmstudio.sign_on import provider

    try:
        claims, purpose = provider.finish(config, request)
        user = actions.admit(config, claims, _connecting(request, purpose.connecting))
    except Refused as refusal:
        return _back(request, refusal)
    auth.login(request, user, "swarmstudio.sign_on.backend.SignOnBackend")
    request.session.set_expiry(timezone.now() + timedelta(seconds=LOGIN_SECONDS))
    if purpose.connecting:
        messages.success(request, f"You can now log in with {config.name}.")
    return HttpResponseRedirect(purpose.next_page)


@admin_only
@require_POST
def disconnect(request: UserRequest, user_id: int) -> HttpResponse:
    config, person = _config(), get_object_or_404(people.everyone(), pk=user_id)
    actions.disconnect(config, person, by=request.user)
    messages.success(request, f"{person} is disconnected from {config.name}, and logged out.")
    return redirect("accounts:people")


def _connecting(request: HttpRequest, user_id: int | None) -> User | None:
    if user_id is None:
        return None
    if not (isinstance(request.user, User) and request.user.pk == user_id):
        raise Refused("Your login ended before the account was connected. Log in, and connect it again.", 403)
    return request.user


def _back(request: HttpRequest, refusal: Refused) -> HttpResponse:
    if not request.user.is_authenticated:
        messages.error(request, refusal.message)
        return redirect("accounts:login")
    if refusal.code == "stale_login":  # Back or a reload, after a login that worked
        return redirect("home")
    messages.error(request, refusal.message)
    return redirect("accounts:password")


def _config() -> SignOnConfig:
    if settings.SIGN_ON is None:
        raise Http404("This studio has no single sign-on.")
    config: SignOnConfig = settings.SIGN_ON
    return config
