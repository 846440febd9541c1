"""The studio's own middleware."""

import gzip
from functools import lru_cache
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from whitenoise.middleware import WhiteNoiseMiddleware

from swarmstudio import bounded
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
        if not isinstance(exception, Refused):
            return None
        error = {"code": exception.code, "message": exception.message}
        if exception.url:
            error["url"] = exception.url
        if _from_script(request):
            return JsonResponse({"error": error}, status=exception.status)
        return render(request, "refused.html", error, status=exception.status)


def _from_script(request: HttpRequest) -> bool:
    return (
        "HX-Request" in request.headers
        or request.content_type == "application/json"
        or request.headers.get("Sec-Fetch-Dest") == "empty"
        or not request.accepts("text/html")
    )
