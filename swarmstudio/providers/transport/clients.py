"""One client for each endpoint and event loop, kept for its open connections and closed when the loop ends."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Hashable
from typing import Any, Generic, Protocol, TypeVar
from urllib.parse import urlsplit

import httpx2

from swarmstudio.providers.setup import Endpoint


class Closable(Protocol):
    async def close(self) -> None: ...


Client = TypeVar("Client", bound=Closable)
_Key = tuple[asyncio.AbstractEventLoop, Endpoint, Hashable]


class Clients(Generic[Client]):
    def __init__(self, make: Callable[..., Client]) -> None:
        self._make = make
        self._open: dict[_Key, tuple[Client, AsyncGenerator[None]]] = {}

    async def at(self, endpoint: Endpoint, *options: Hashable) -> Client:
        """`make` is given the same arguments."""
        key = (asyncio.get_running_loop(), endpoint, options)
        if key not in self._open:
            keeper = self._keep(key)
            self._open[key] = (self._make(endpoint, *options), keeper)
            await anext(keeper)
        return self._open[key][0]

    async def _keep(self, key: _Key) -> AsyncGenerator[None]:
        # A loop has no hook for its end, but it does close the generators that were started on it.
        try:
            yield
        finally:
            await self._open.pop(key)[0].close()


def http_options(endpoint: Endpoint) -> dict[str, Any]:
    url = urlsplit(endpoint.url)
    return {
        # A prompt goes to the address that an admin entered, and no other.
        "follow_redirects": False,
        # A proxy from the environment could not reach this machine's own servers, and would be shown their keys.
        "trust_env": url.hostname not in ("localhost", "127.0.0.1", "::1"),
        # Made here, or `trust_env` would switch SSL_CERT_FILE off too. It holds up the loop, so not for plain http.
        "verify": url.scheme != "http" and httpx2.create_ssl_context(),
    }


def headers_for(endpoint: Endpoint, own: dict[str, str]) -> dict[str, str]:
    """The connection's extra headers, over those of the format."""
    return {name.title(): value for name, value in (*own.items(), *endpoint.extras.headers)}
