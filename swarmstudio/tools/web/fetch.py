"""Sending a tool's request under the address rules, which hold for each redirect as well."""

import socket
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import aiohttp
from aiohttp.abc import ResolveResult
from yarl import URL

from swarmstudio import bounded
from swarmstudio.engine.ports import ToolError
from swarmstudio.tools.kind import TooLarge
from swarmstudio.tools.supplies import Supplies
from swarmstudio.tools.web.addresses import is_public, matches, web_url, why_refused
from swarmstudio.tools.web.response import Response, is_media

MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_CONNECT_SECONDS = 15
_MOST_CONNECTIONS = 1000

# The other file handles are for model calls, the database and the web server.
_connections = bounded.FairSlots(min(_MOST_CONNECTIONS, bounded.raise_file_limit() // 4))
# Names are looked up in the loop's own threads, of which there are at least five. Model calls need them too.
_look_ups = bounded.FairSlots(4)


@dataclass(frozen=True)
class WebRequest:
    method: str
    url: URL = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: str | None = field(default=None, repr=False)
    content_type: str = ""


async def fetch(request: WebRequest, supplies: Supplies, limit: int) -> Response:
    """The final response, of any status, with a body of at most `limit` bytes once it is unpacked."""
    for _ in range(MAX_REDIRECTS + 1):
        response = await send(request, supplies.allowed_hosts, limit)
        if response.location is None:
            return response
        request = await bounded.settled(_redirected, request, response, supplies)
    raise ToolError(f"The server redirected more than {MAX_REDIRECTS} times.")


def _redirected(request: WebRequest, response: Response, supplies: Supplies) -> WebRequest:
    target = web_url(str(request.url.join(URL(response.location or ""))))
    following = replace(request, url=target)
    if response.status == 303 or (response.status in (301, 302) and request.method == "POST"):
        following = replace(following, method="HEAD" if request.method == "HEAD" else "GET", body=None)
    if _stays(request.url, target):
        return following
    carried = f"{target} {following.body or ''}"
    if supplies.redactor.redact(carried) != carried:
        raise ToolError(f"The redirect to {target.origin()} was not followed: it would take a secret to another host.")
    return replace(following, headers={})


def _stays(source: URL, target: URL) -> bool:
    ends = [(url.scheme, url.port) for url in (source, target)]
    return source.raw_host == target.raw_host and (ends[0] == ends[1] or ends == [("http", 80), ("https", 443)])


async def send(request: WebRequest, allowed_hosts: frozenset[str], limit: int | None = None) -> Response:
    """One request, whose redirect is not followed. With no `limit`, the response's body is not read."""
    async with _connections.slot():
        return await _send(request, allowed_hosts, limit)


async def _send(request: WebRequest, allowed_hosts: frozenset[str], limit: int | None) -> Response:
    check = None if matches(request.url, allowed_hosts) else _public_socket
    connector = aiohttp.TCPConnector(resolver=_FairResolver(), socket_factory=check)
    timeout = aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS)
    content = {} if request.body is None else {"Content-Type": request.content_type}
    try:
        async with (
            aiohttp.ClientSession(
                connector=connector, timeout=timeout, headers={"User-Agent": "SwarmStudio"}, middlewares=[_send_once]
            ) as session,
            session.request(
                request.method,
                request.url,
                headers={**request.headers, **content},
                data=None if request.body is None else request.body.encode(),
                allow_redirects=False,
            ) as answer,
        ):
            return await _read(request.url, answer, limit)
    except aiohttp.ClientError as error:
        raise _failure(request.url, error) from None


class _FairResolver(aiohttp.ThreadedResolver):
    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        async with _look_ups.slot():
            return await super().resolve(host, port, family)


class _NotPublic(OSError):
    pass


def _public_socket(candidate: aiohttp.AddrInfoType) -> socket.socket:
    """Judges the very address about to be connected to, so a name cannot resolve anew between check and use."""
    family, kind, protocol, _, address = candidate
    if not is_public(str(address[0])):
        raise _NotPublic
    return socket.socket(family, kind, protocol)


async def _send_once(request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp sends a GET, PUT or DELETE again if it sees the connection drop, and the first may have acted."""
    try:
        return await handler(request)
    except aiohttp.ClientError as error:
        raise _failure(request.url, error) from None


def _failure(url: URL, error: aiohttp.ClientError) -> ToolError:
    if isinstance(error, aiohttp.ClientConnectorError) and isinstance(error.os_error, _NotPublic):
        return ToolError(why_refused(url))
    return ToolError(f"The request to {url.host_port_subcomponent} failed: {error}")


async def _read(url: URL, answer: aiohttp.ClientResponse, limit: int | None) -> Response:
    location = answer.headers.get("Location") if answer.status in _REDIRECTS else None
    response = Response(url, answer.status, answer.reason or "", answer.content_type, answer.charset, location)
    if limit is None:
        return response
    if is_media(answer.content_type) and (answer.content_length or 0) > limit:
        return replace(response, unread_bytes=answer.content_length or 0)
    body = bytearray()
    while location is None and (piece := await answer.content.readany()):
        body += piece
        if len(body) > limit:
            raise TooLarge("The response", limit)
    return replace(response, body=bytes(body))
