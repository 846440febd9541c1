"""The studio's own middleware."""

import gzip
import sys
from functools import lru_cache
from typing import Any

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults
from whitenoise.middleware import WhiteNoiseMiddleware

from swarmstudio import bounded
from swarmstudio.database.connections import outage_of
from swarmstudio.errors import Refused


class StaticFiles(WhiteNoiseMiddleware):  # type: ignore[misc]
    """WhiteNoise, with each file read whole: under ASGI, Django warns about every file that is streamed."""

    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        streamed = WhiteNoiseMiddleware.serve(static_file, request)
        whole = HttpResponse(streamed.getvalue(), status=streamed.status_code, headers=streamed.headers)
        if streamed.file_to_stream:
            streamed.file_to_stream.close()
        # WhiteNoise only serves what a build step has compressed, and a checkout has had none.
        whole["Vary"] = "Accept-Encoding"
        if whole.status_code == 200 and whole.content and "gzip" in request.headers.get("Accept-Encoding", ""):
            whole.content = _gzipped(whole.content)
            whole["Content-Encoding"], whole["Content-Length"] = "gzip", len(whole.content)
        return whole


@lru_cache(maxsize=32)
def _gzipped(content: bytes) -> bytes:
    return gzip.compress(content, compresslevel=6)


class FairShare(MiddlewareMixin):
    """Counts a request's costly work against its user's share. The API does the same for a token's user."""

    def process_request(self, request: HttpRequest) -> None:
        bounded.work_for(request.user.pk)


class ExplainRefusals(MiddlewareMixin):
    """Turns a `Refused` that a view let through into a page, or into JSON for a script."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return _explain(request, exception) if isinstance(exception, Refused) else None


def server_error(request: HttpRequest) -> HttpResponse:
    """Names the database's outage, if that is the cause. It may have come from any middleware, not only a view."""
    if outage := outage_of(sys.exception()):
        return _explain(request, outage.refusal(), with_nav=False)
    if _from_program(request):
        return _explain(
            request, Refused("The studio failed on this request. Its log has the details.", 500, "server_error")
        )
    return defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not _from_program(request):
        return defaults.bad_request(request, exception)
    if isinstance(exception, DisallowedHost):
        message = "The studio does not answer to this host name. Its admin can add the name to SWARMSTUDIO_HOSTS."
        return _explain(request, Refused(message, code="unknown_host"))
    return _explain(request, Refused("The studio cannot read this request."))


def _explain(request: HttpRequest, refused: Refused, with_nav: bool = True) -> HttpResponse:
    error = refused.as_json()["error"]
    if refused.url:
        error["url"] = refused.url
    if _from_script(request):
        return JsonResponse({"error": error}, status=refused.status)
    return render(request if with_nav else None, "refused.html", error, status=refused.status)


def _from_program(request: HttpRequest) -> bool:
    return request.path.startswith(("/v1/", "/api/v1/"))


def _from_script(request: HttpRequest) -> bool:
    return (
        _from_program(request)
        or "HX-Request" in request.headers
        or request.content_type == "application/json"
        or request.headers.get("Sec-Fetch-Dest") == "empty"
        or not request.accepts("text/html")
    )
