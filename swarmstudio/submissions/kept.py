"""A form that is sent after its login ended is kept in the page that asks for a new login, and then sent on."""

import json
import zlib
from base64 import b64decode, b64encode

from cryptography.fernet import InvalidToken
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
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


def offer_to_send(request: HttpRequest, sealed: str) -> HttpResponse:
    return render(request, "accounts/send_kept.html", {"kept": sealed, "path": unseal(sealed)[0]})


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Each login changes the token, so this is what a page from before the last login meets."""
    origin = request.headers.get("Origin")
    is_ours = origin in (studio_address(request), f"{request.scheme}://{request.get_host()}")
    if is_ours and is_page_form(request) and request.user.is_authenticated:
        return offer_to_send(request, seal(request))
    return csrf.csrf_failure(request, reason)
