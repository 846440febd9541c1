"""Letting the pages of a team's allowed sites call /v1. No cookie is ever allowed, so they need a token."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import patch_vary_headers

from designer.models import Team
from runs.chat.models import AllowedSite


def is_allowed(request: HttpRequest, team: Team | None) -> bool:
    """Until a request has named its team, as a preflight never does, any team's site will do."""
    if "Origin" not in request.headers or not request.headers["Origin"].isprintable():
        return False
    sites = AllowedSite.objects.filter(origin=request.headers["Origin"], chat__team__deleted_at=None)
    return (sites.filter(chat__team=team) if team else sites).exists()


def is_preflight(request: HttpRequest) -> bool:
    return request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers


def preflight(request: HttpRequest) -> HttpResponse:
    headers = {
        "Access-Control-Allow-Methods": "GET, POST",
        # OpenAI's clients send a dozen headers of their own.
        "Access-Control-Allow-Headers": request.headers.get("Access-Control-Request-Headers", "authorization"),
        "Access-Control-Max-Age": "600",
    }
    return HttpResponse(status=204, headers=headers)


def add_headers(request: HttpRequest, response: HttpResponseBase, allowed: bool) -> None:
    patch_vary_headers(response, ["Origin"])
    if allowed:
        response["Access-Control-Allow-Origin"] = request.headers["Origin"]
        response["Access-Control-Expose-Headers"] = "X-Run-Id, X-Request-Id, X-Should-Retry, Retry-After"
