"""An ASGI application's answer to one request, as a Django response."""

import asyncio
from collections.abc import AsyncIterator

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from starlette.types import ASGIApp, Message

_serving: set[asyncio.Task[None]] = set()


async def respond(application: ASGIApp, request: HttpRequest) -> HttpResponseBase:
    """The application is cancelled if the client hangs up."""
    received: asyncio.Queue[Message] = asyncio.Queue()
    received.put_nowait({"type": "http.request", "body": request.body})
    sent: asyncio.Queue[Message | None] = asyncio.Queue()

    async def serve() -> None:
        headers = [(name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in request.headers.items()]
        scope = {
            "type": "http",
            "method": request.method,
            "path": request.path,
            "query_string": b"",
            "headers": headers,
        }
        try:
            await application(scope, received.get, sent.put)
        finally:
            sent.put_nowait(None)

    async def body() -> AsyncIterator[bytes]:
        try:
            while message := await sent.get():
                yield message.get("body", b"")
        finally:
            task.cancel()

    _serving.add(task := asyncio.create_task(serve()))
    task.add_done_callback(_serving.discard)
    try:
        start = await sent.get()
    except asyncio.CancelledError:
        task.cancel()
        raise
    if start is None:
        await task
        raise RuntimeError("The application ended without an answer.")
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in start["headers"]}
    if headers.get("content-type", "").startswith("text/event-stream"):
        return StreamingHttpResponse(body(), status=start["status"], headers=headers)
    return HttpResponse(b"".join([part async for part in body()]), status=start["status"], headers=headers)
