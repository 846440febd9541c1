"""Server-sent events."""

from collections.abc import AsyncIterator

from django.http import StreamingHttpResponse
from pydantic_core import to_json

KEEP_ALIVE = ": keep-alive\n\n"
# Some clients split a stream's lines at these too.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def response(events: AsyncIterator[str]) -> StreamingHttpResponse:
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(events, content_type="text/event-stream", headers=headers)


def data(payload: object) -> str:
    return f"data: {to_json(payload).decode().translate(_LINE_BREAKS)}\n\n"
