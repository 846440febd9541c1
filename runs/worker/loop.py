"""The runs' kind of event loop. That of asyncio costs more CPU, and gives up the interpreter's lock at each read."""

import socket
from functools import partial
from ipaddress import ip_address
from typing import Any

import uvloop


class RunsLoop(uvloop.Loop):
    async def getaddrinfo(self, host: Any, port: Any, **options: Any) -> Any:
        """libuv looks up only two names at a time, so one user's slow names would hold up everyone's model calls."""
        try:
            ip_address(str(host))
        except ValueError:
            return await self.run_in_executor(None, partial(socket.getaddrinfo, host, port, **options))
        return await super().getaddrinfo(host, port, **options)

    async def subprocess_exec(self, protocol_factory: Any, *command: Any, **options: Any) -> Any:
        """As with asyncio, the error names the program that could not be started."""
        try:
            return await super().subprocess_exec(protocol_factory, *command, **options)
        except OSError as error:
            error.filename = error.filename or command[0]
            raise
