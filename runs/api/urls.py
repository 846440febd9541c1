from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import URLPattern, include, path, re_path
from django.views.decorators.csrf import csrf_exempt

from designer.access import id_of
from designer.views import use
from runs.api import triggers
from runs.api.chat import views as chat
from runs.api.conventions import errors
from runs.api.conventions.auth import identify
from runs.api.mcp import views as mcp
from runs.api.metrics import metrics
from runs.api.reference import pages
from runs.api.root import api
from swarmstudio.errors import Refused

app_name = "api"

View = Callable[..., HttpResponse]


def _for_programs(view: View) -> View:
    """Such a view checks the caller itself, and answers with an error in the one shape, never with a page."""

    @csrf_exempt
    @login_not_required
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            if "team_id" in arguments:  # it may be a slug
                arguments["team_id"] = str(id_of(arguments["team_id"]))
            response = view(request, **arguments)
        except (Refused, Http404) as refusal:
            return errors.respond(request, refusal)
        if response.status_code != 405:
            return response
        allowed = response["Allow"]
        response = errors.respond(request, Refused(f"This route takes {allowed}.", 405, "method_not_allowed"))
        response["Allow"] = allowed
        return response

    return guarded


def _no_route(request: HttpRequest) -> HttpResponse:
    identify(request)
    raise Http404("There is no such route. Routes end without a slash, and /api/docs/ lists them.")


_routes = [
    URLPattern(route.pattern, _for_programs(route.callback), name=route.name)
    for route in api.urls[0]
    if isinstance(route, URLPattern) and route.name != "api-root"
]

urlpatterns = [
    path("api/v1/", include(_routes)),
    path("api/v1/openapi.json", _for_programs(pages.openapi), name="openapi"),
    re_path(r"^api/v1/", _for_programs(_no_route)),
    path("metrics", _for_programs(metrics), name="metrics"),
    path("mcp", mcp.endpoint, name="mcp"),
    path("api/docs/", pages.reference, name="reference"),
    path("v1/models", chat.models, name="models"),
    path("v1/models/<str:model>", chat.models, name="model"),
    path("v1/chat/completions", chat.completions, name="completions"),
    path("v1/files/<uuid:file_id>/content", chat.file_content, name="file_content"),
    # Also what a client asks for when its base URL lacks the /v1.
    re_path(r"^(?:v1/|v1$|chat/completions$)", chat.no_route),
    path("hooks/<str:secret>", _for_programs(triggers.receive), name="hook"),
    path("teams/<uuid:team_id>/use/", use.page, name="use"),
]
