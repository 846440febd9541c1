"""A form that is sent after its login ended is kept in the page that asks for a new login, and then sent on."""

import json
import zlib
from base64 import b64decode, b64encode

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views import csrf

from swarmstudio import vault
from swarmstudio.errors import Refused
from swarmstudio.web.requests import is_page_form, studio_address

FIELD = "kept_form"


def seal(request: HttpRequest) -> str:
    """Encrypted, because a field may hold a key, which is never written into a page."""
    if FIELD in request.POST:
        return request.POST[FIELD]
    form = json.dumps([request.get_full_path(), list(request.POST.lists())])
    return vault.seal(b64encode(zlib.compress(form.encode())).decode())


def unseal(sealed: str) -> tuple[str, QueryDict]:
    """Where the form was going, and its fields."""
    try:
        path, pairs = json.loads(zlib.decompress(b64decode(vault.unseal(sealed))))
    except (InvalidToken, ValueError):
        raise Refused("The form that was kept cannot be read. Go back, and send it again.") from None
    fields = QueryDict(mutable=True)
    for name, values in pairs:
        fields.setlist(name, values)
    return path, fields


def ask_to_log_in(request: HttpRequest, sealed: str) -> HttpResponse:
    is_logout = request.path == reverse("accounts:logout")
    context = {"form": AuthenticationForm(request), "kept": "" if is_logout else sealed}
    return render(request, "accounts/login.html", context)


def offer_to_send(request: HttpRequest, sealed: str) -> HttpResponse:
    return render(request, "accounts/send_kept.html", {"kept": sealed, "path": unseal(sealed)[0]})


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Each login changes the token, so this is what a page from before the last login meets.

    A form that another site sent is never kept.
    """
    origin = request.headers.get("Origin")
    is_ours = origin in (studio_address(request), f"{request.scheme}://{request.get_host()}")
    if not (is_ours and is_page_form(request)):
        return csrf.csrf_failure(request, reason)
    sealed = request.POST.get(FIELD, "") if request.path == settings.LOGIN_URL else seal(request)
    if not request.user.is_authenticated:
        is_public = not getattr(request.resolver_match and request.resolver_match.func, "login_required", True)
        can_resume = FIELD in request.POST or not is_public
        return ask_to_log_in(request, sealed) if can_resume else csrf.csrf_failure(request, reason)
    return offer_to_send(request, sealed) if sealed else redirect("home")
