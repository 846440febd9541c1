"""Calls through OpenAI's and Anthropic's official clients, which are built alike.

Bytes go in and bytes come out: the libraries' typed messages and chunks would more than double the CPU of a call.
"""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import aiohttp
import httpx2
from pydantic_core import to_json

from swarmstudio.engine.events import Json
from swarmstudio.providers.server import Broken, Heard, ReplyEnd, ServerFault, Unreachable
from swarmstudio.providers.setup import Endpoint
from swarmstudio.providers.transport import wire
from swarmstudio.providers.transport.clients import Clients, http_options

TIMEOUT = httpx2.Timeout(None, connect=wire.CONNECT_SECONDS)
HEADERS = {"accept": "application/json", "content-type": "application/json", "user-agent": "swarmstudio"}
# Many servers drop a connection after 5 idle seconds.
KEEP_SECONDS = 4

_drops_connections: set[str] = set()  # by URL


class Events(Protocol):
    """Puts a reply together from the events of its stream."""

    def add(self, event: Json) -> None: ...

    def ending(self, done: bool) -> ReplyEnd:
        """`done` is whether the stream ended with [DONE]."""


def pool_options(endpoint: Endpoint, keeps_connections: bool) -> dict[str, Any]:
    # With 0 seconds, aiohttp would never get round to closing a connection. A cap would queue calls unseen.
    limits = httpx2.Limits(max_connections=0, keepalive_expiry=KEEP_SECONDS if keeps_connections else 1e-6)
    return {"limits": limits, **http_options(endpoint)}


class Api:
    """One endpoint. `library` is the client's package, for its errors and its way to leave a header out."""

    def __init__(self, endpoint: Endpoint, clients: Clients[Any], library: Any) -> None:
        self._endpoint = endpoint
        self._clients = clients
        self._library = library
        # The libraries refuse to call with no key unless its header is left out by name.
        authorised = endpoint.key or any(name.lower() == "authorization" for name, _ in endpoint.extras.headers)
        self._options: Json = {} if authorised else {"headers": {"Authorization": library.omit}}
        # Neither library sends this, and drawing a random one gives up the interpreter's lock at every call.
        self._options["idempotency_key"] = ""

    async def get(self, path: str, **query: str) -> Any:
        options = {**self._options, "params": query, "timeout": wire.METADATA_SECONDS}
        return _json(await self._send(lambda client: client.get(path, cast_to=httpx2.Response, options=options)))

    async def post(self, path: str, body: Json) -> Any:
        return _json(await self._post(path, body, stream=False))

    async def stream(self, path: str, body: Json, events: Events, heard: Heard) -> ReplyEnd:
        response = await self._post(path, body, stream=True)
        try:
            with self._as_faults(Broken), wire.expecting("a model's reply"):
                return await _read(response, events, heard)
        finally:
            await response.aclose()

    async def _post(self, path: str, body: Json, stream: bool) -> httpx2.Response:
        given = {"cast_to": httpx2.Response, "content": to_json(body), "options": self._options, "stream": stream}
        # The libraries are slow to join a path to their base URL.
        return await self._send(lambda client: client.post(str(client.base_url).removesuffix("/") + path, **given))

    async def _send(self, request: Callable[[Any], Awaitable[httpx2.Response]]) -> httpx2.Response:
        """llama.cpp offers to keep a connection, and then drops it with the next request unread.

        So when a plain HTTP server first hangs up with no answer, the request goes again on a new connection, and that
        server's connections are no longer kept.
        """
        endpoint = self._endpoint
        with self._as_faults(Unreachable):
            if endpoint.url not in _drops_connections:
                try:
                    return await request(await self._clients.at(endpoint, True))
                except self._library.APIConnectionError as error:
                    if not (endpoint.url.startswith("http:") and _is_hang_up(error)):
                        raise
                    _drops_connections.add(endpoint.url)
            return await request(await self._clients.at(endpoint, False))

    @contextmanager
    def _as_faults(self, lost: type[ServerFault]) -> Iterator[None]:
        try:
            yield
        except self._library.APIStatusError as error:
            raise wire.refusal(error.status_code, error.response.content, error.response.headers) from None
        except (self._library.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError, OSError) as error:
            cause = error.__cause__ or error
            raise lost(str(cause) or type(cause).__name__) from None


def _is_hang_up(error: BaseException | None) -> bool:
    if error is None or isinstance(error, aiohttp.ClientConnectorError):
        return False
    hang_ups = aiohttp.ServerDisconnectedError | aiohttp.ClientOSError | ConnectionResetError
    return isinstance(error, hang_ups) or _is_hang_up(error.__cause__)


def _json(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise wire.refusal(response.status_code, response.content, response.headers) from None


async def _read(response: httpx2.Response, events: Events, heard: Heard) -> ReplyEnd:
    if "html" in response.headers.get("content-type", ""):
        raise wire.refusal(response.status_code, await response.aread(), response.headers)
    unframed: list[bytes] = []
    done = False
    # Decoding passes each chunk through two more generators, which is a tenth of what a chunk costs.
    chunks: Any = response.aiter_bytes() if "content-encoding" in response.headers else response.stream
    async for lines in wire.lines(chunks):
        heard()
        for line in lines:
            if not line.startswith(b"data:"):
                if line:
                    unframed.append(line)
            elif (data := line[5:].strip()) == b"[DONE]":
                done = True
            elif data:
                events.add(wire.parse(data))
    # Some gateways ignore `stream`, or send an error as bare JSON.
    if (whole := b"".join(unframed).strip().removeprefix(b"error:").lstrip()).startswith(b"{"):
        events.add(wire.parse(whole))
    return events.ending(done)
