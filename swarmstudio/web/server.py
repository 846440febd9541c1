"""Serving the studio with daphne. Importing this installs Twisted's reactor, so only `start` does."""

import asyncio
import errno
from collections.abc import Callable
from typing import Any

from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server, twisted_loop

from swarmstudio.asgi import application
from swarmstudio.errors import Refused
from swarmstudio.web.arrivals import Arrivals
from swarmstudio.web.sockets import Valve, any_size

# With Twisted's 50, a burst of connections makes the next client wait a second for its retry.
BACKLOG = 1024


class _Server(Server):  # type: ignore[misc]
    cannot_listen: OSError | None = None

    def listen_error(self, failure: Any) -> None:
        self.cannot_listen = failure.value.socketError
        self.stop()

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        if message["type"] == "websocket.accept":
            # By default a socket is cut off a second after our close, with all that its reader has yet to read.
            protocol.closeHandshakeTimeout = self.ping_interval + self.ping_timeout
        if message["type"] != "websocket.send":
            await super().handle_reply(protocol, message)
            return
        if protocol.transport.connected:
            await Valve.of(protocol).open.wait()
        # A viewer may have begun to close, which daphne learns only once the connection is gone.
        if protocol.state == protocol.STATE_OPEN:
            with any_size(protocol):
                await super().handle_reply(protocol, message)


def serve(host: str, port: int, ready: Callable[[asyncio.AbstractEventLoop, int], None]) -> None:
    """Serves until SIGINT or SIGTERM. `ready` gets the server's loop and the port, once that is ours."""

    def listening() -> None:
        server.http_factory.buildProtocol = Arrivals(server.http_factory).connection
        ready(twisted_loop, server.listening_addresses[0][1])

    server: _Server = _Server(
        application,
        endpoints=[f"{each}:backlog={BACKLOG}" for each in build_endpoint_description_strings(host=host, port=port)],
        # In a burst of starts, checking a viewer can take longer than the 5 s after which daphne would refuse it.
        websocket_connect_timeout=60,
        websocket_handshake_timeout=60,
        ready_callable=listening,
    )
    server.run()
    if server.cannot_listen is None:
        return
    if server.cannot_listen.errno == errno.EADDRINUSE:
        raise Refused(f"Port {port} is taken, perhaps by a studio that is already running. Choose another with --port.")
    raise Refused(f"The studio cannot listen on {host}, port {port}: {server.cannot_listen.strerror}.")
