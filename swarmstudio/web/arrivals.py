"""Connections until their request has arrived. Nobody has logged in by then, so all that they can hold is limited."""

import json
from collections import OrderedDict
from typing import Any

from daphne.http_protocol import WebRequest
from twisted.internet.error import ConnectionAborted
from twisted.python.failure import Failure
from twisted.web.http import HTTPChannel

from swarmstudio import bounded
from swarmstudio.web import body_limits

MOST_WAITING = 2000
MOST_ARRIVING_BYTES = 500_000_000
# A client that is still sending would lose the refusal if the connection were closed at once.
LINGER_SECONDS = 5


class Arrivals:
    """The connections that are idle or still sending. Past the limits, the one that has been silent longest goes."""

    def __init__(self, factory: Any) -> None:
        self._factory = factory
        # Each may also hold a temporary file for its body.
        self._most = min(MOST_WAITING, bounded.raise_file_limit() // 4)
        self._bytes: OrderedDict[_Channel, int] = OrderedDict()
        self._total = 0

    def connection(self, address: object) -> HTTPChannel:
        channel = _Channel(self)
        channel.factory, channel.timeOut = self._factory, self._factory.timeOut
        return channel

    def heard(self, channel: "_Channel", size: int = 0) -> None:
        self._bytes[channel] = self._bytes.pop(channel, 0) + size
        self._total += size
        if len(self._bytes) > self._most:
            oldest = next(iter(self._bytes))
            self.forget(oldest)
            # Not `abort`, which frees the handle only after the whole burst of new connections has been accepted.
            oldest.transport.connectionLost(Failure(ConnectionAborted()))  # type: ignore[no-untyped-call]
        while self._total > MOST_ARRIVING_BYTES:
            oldest = next(other for other, held in self._bytes.items() if held)
            self.forget(oldest)
            oldest.abort()

    def forget(self, channel: "_Channel") -> None:
        self._total -= self._bytes.pop(channel, 0)


class _Request(WebRequest):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Twisted would parse a form on the loop, for nobody: Django reads it again, in the request's own thread.
        self._parsePOSTFormSubmission = False

    def handleContentChunk(self, data: bytes) -> None:
        if self.channel.takes(self.content.tell() + len(data)):
            super().handleContentChunk(data)


class _Channel(HTTPChannel):
    requestFactory = _Request
    _path: Any
    transport: Any

    def __init__(self, arrivals: Arrivals) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._arrivals = arrivals
        self._limit: int | None = None
        self._refused = False

    def connectionMade(self) -> None:
        super().connectionMade()  # type: ignore[no-untyped-call]
        self._arrivals.heard(self)

    def dataReceived(self, data: bytes) -> None:
        if self._refused:
            return
        if not self._handlingRequest:
            self._arrivals.heard(self, len(data))
        super().dataReceived(data)  # type: ignore[no-untyped-call]

    def allHeadersReceived(self) -> None:
        self._limit = None
        if not self.takes(self.length or 0):
            self.requests[-1].requestHeaders.removeHeader(b"Expect")
        super().allHeadersReceived()  # type: ignore[no-untyped-call]

    def allContentReceived(self) -> None:
        if not self._refused:
            self._arrivals.forget(self)
            super().allContentReceived()  # type: ignore[no-untyped-call]

    def requestDone(self, request: Any) -> None:
        self._arrivals.heard(self)
        super().requestDone(request)  # type: ignore[no-untyped-call]

    def connectionLost(self, reason: Any = None) -> None:
        self._arrivals.forget(self)
        super().connectionLost(reason)  # type: ignore[no-untyped-call]

    def takes(self, size: int) -> bool:
        """Whether this request's body may be so large. If not, it is refused and the rest of it is thrown away."""
        if size > body_limits.usual() and not self._refused:
            self._limit = self._limit or body_limits.for_target(self._path.decode("latin-1"))
            if size > self._limit:
                self._refused = True
                self.transport.write(_too_large(self._limit))
                self.callLater(LINGER_SECONDS, self.abort)  # type: ignore[no-untyped-call]
        return not self._refused

    def abort(self) -> None:
        self.transport.abortConnection()


def _too_large(limit: int) -> bytes:
    message = f"The request is larger than the limit of {limit // 1_000_000} MB."
    body = json.dumps({"error": {"code": "too_large", "message": message, "type": "invalid_request_error"}})
    headers = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nConnection: close"
    return f"HTTP/1.1 413 Content Too Large\r\n{headers}\r\n\r\n{body}".encode()
