"""Whose wrong passwords count against whom, so that guessing is slow and nobody can lock another person out."""

from ipaddress import ip_address, ip_network

from axes.helpers import get_client_username
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

FROM_ONE_ADDRESS = 5
# For a guesser with many addresses, or a proxy that passes on whatever address a client claims.
FROM_ALL_ADDRESSES = 50

_COOKIE = "swarmstudio_browser"
_COOKIE_SECONDS = 365 * 24 * 3600


def client_address(request: HttpRequest) -> str | None:
    """Each proxy adds the address that it heard from to X-Forwarded-For. The client may have made up the rest."""
    peer: str | None = request.META.get("REMOTE_ADDR")
    chain = [*filter(None, map(str.strip, request.headers.get("X-Forwarded-For", "").split(","))), peer or ""]
    try:
        address = ip_address(_without_port(chain[max(0, len(chain) - 1 - _proxies(peer))]))
    except ValueError:
        return peer
    if address.version == 4:
        return str(address)
    # One subscriber has a whole /64.
    return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False).network_address)


def _proxies(peer: str | None) -> int:
    if settings.PROXIES is not None:
        return int(settings.PROXIES)
    # The studio speaks no TLS, so an https address has a proxy. So has one whose requests come from this machine.
    public = settings.PUBLIC_URL
    return int(public.startswith("https://") or (bool(public) and peer in ("127.0.0.1", "::1")))


def _without_port(entry: str) -> str:
    return entry.partition("]")[0].lstrip("[") if entry.count(":") != 1 else entry.partition(":")[0]


def failure_limit(request: HttpRequest, credentials: dict[str, str] | None) -> int:
    """A lock stops the counting, so a browser that has logged in before still has its own tries at a locked address."""
    username = get_client_username(request, credentials)
    if username and request.get_signed_cookie(_COOKIE, None, max_age=_COOKIE_SECONDS) == username.encode().hex():
        return 2 * FROM_ONE_ADDRESS
    recent = AccessAttempt.objects.filter(
        username=username, attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME
    )
    failures = recent.aggregate(all=Sum("failures_since_start", default=0))["all"]
    return 0 if failures >= FROM_ALL_ADDRESSES else FROM_ONE_ADDRESS


class RememberBrowser(MiddlewareMixin):
    """Marks a browser that has logged in. The mark logs nobody in, and so outlasts logging out."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if request.session.modified and SESSION_KEY in request.session:
            response.set_signed_cookie(
                _COOKIE,
                request.user.get_username().encode().hex(),
                max_age=_COOKIE_SECONDS,
                path=settings.LOGIN_URL,
                secure=settings.SESSION_COOKIE_SECURE,
                httponly=True,
                samesite="Lax",
            )
        return response
