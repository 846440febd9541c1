"""Gives every form and page the behaviour of this package."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.template.response import SimpleTemplateResponse
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from swarmstudio.errors import Refused
from swarmstudio.submissions import kept, once
from swarmstudio.web.middleware import ExplainRefusals
from swarmstudio.web.requests import is_page_form


class LoginRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        if not is_page_form(request):
            return super().handle_no_permission(request, view_func)
        return kept.ask_to_log_in(request, kept.seal(request))


class ActOnce(MiddlewareMixin):
    """It calls the view itself, so it comes last.

    A double click closes the first request's connection, which cancels all of that request but the call in progress.
    So one call has to both run the view and store its answer.
    """

    def process_view(
        self, request: HttpRequest, view: Callable[..., HttpResponseBase], args: Any, kwargs: Any
    ) -> HttpResponseBase | None:
        if not is_page_form(request) or getattr(view, "repeatable", False) or getattr(view, "csrf_exempt", False):
            return None

        def act() -> HttpResponseBase:
            response = view(request, *args, **kwargs)
            return response.render() if isinstance(response, SimpleTemplateResponse) else response

        try:
            if kept.FIELD in request.POST:
                request.POST = kept.unseal(request.POST[kept.FIELD])[1]  # type: ignore[assignment]
            return once.answer_once(request, act)
        except Refused as refusal:
            return ExplainRefusals(self.get_response).process_exception(request, refusal)


class FreshPages(MiddlewareMixin):
    """Back asks for the page again, so it shows what is true now. A form's own address has no page to show again."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 405 and request.headers.get("Sec-Fetch-Dest") == "document":
            message = "This address only takes a form, and has no page of its own. Nothing was sent again."
            response.content = render_to_string("refused.html", {"message": message}, request)
        if response.get("Content-Type", "").startswith("text/html") and not response.has_header("Cache-Control"):
            add_never_cache_headers(response)
        return response
