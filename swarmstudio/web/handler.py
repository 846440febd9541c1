"""Django's ASGI handler, with one change of thread for a request's middleware and view."""

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest
from django.http.response import HttpResponseBase


class Handler(ASGIHandler):
    """Django's own goes to a thread and back for each hook of each middleware, which is about twenty times a request.

    An async view still runs on the server's loop, and is cancelled when its client hangs up.
    """

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        return await sync_to_async(self.get_response)(request)
