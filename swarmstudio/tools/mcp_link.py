"""A connection to one MCP server that any task may use.

The SDK's client must be entered and left by one task, and cancels that task when its transport fails. So the
connection lives in a task of its own.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from tempfile import TemporaryFile
from typing import TextIO

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import ToolError
from swarmstudio.tools.supplies import Server, StdioServer

_LONGEST_COMPLAINT = 100_000


class McpConnection:
    def __init__(self, name: str, server: Server) -> None:
        self.name = name
        self._server = server
        self._client: Client | None = None
        self._tools: list[types.Tool] = []
        self._failure = "the connection was closed"
        self._settled = asyncio.Event()
        self._closing = asyncio.Event()
        self._connecting = anyio.CancelScope()
        self._task = asyncio.create_task(self._hold())

    @property
    def usable(self) -> bool:
        return not (self._task.done() or self._closing.is_set())

    async def tools(self) -> list[types.Tool]:
        await self._connected()
        return self._tools

    async def call(self, function: str, arguments: Json) -> types.CallToolResult:
        client = await self._connected()
        try:
            return await client.call_tool(function, arguments)
        except MCPError as error:
            if error.code == types.CONNECTION_CLOSED:
                self._closing.set()
            raise ToolError(f"The MCP server {self.name} failed: {error.message}") from None

    async def close(self) -> None:
        self._closing.set()
        if not self._settled.is_set():
            # Not task.cancel(), which would also cut short the SDK's shutdown of the server's process.
            self._connecting.cancel()
        await self._task

    async def _connected(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise ToolError(f"The MCP server {self.name} could not be used: {self._failure}")
        return self._client

    async def _hold(self) -> None:
        with TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
            try:
                with self._connecting:
                    async with _connect(self._server, stderr) as client:
                        self._tools = await _every_tool(client)
                        self._client = client
                        self._settled.set()
                        await self._closing.wait()
            except Exception as error:
                stderr.seek(0)
                # Whole lines, since half a credential would not be redacted.
                self._failure = f"{_cause(error)}\n{''.join(stderr.readlines(_LONGEST_COMPLAINT))}".strip()
            finally:
                self._client = None
                self._settled.set()


@asynccontextmanager
async def _connect(server: Server, stderr: TextIO) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        if isinstance(server, StdioServer):
            # The SDK adds only HOME, PATH and the like from our own environment.
            program, *arguments = server.command
            launch = StdioServerParameters(command=program, args=arguments, env=dict(server.environment))
            transport = stdio_client(launch, errlog=stderr)
        else:
            http = httpx2.AsyncClient(
                headers=server.headers,
                timeout=httpx2.Timeout(10, read=None),
                trust_env=False,
                verify=httpx2.create_ssl_context(),  # trust_env=False would ignore SSL_CERT_FILE as well as proxies
            )
            await stack.enter_async_context(http)
            transport = streamable_http_client(server.url, http_client=http)
        yield await stack.enter_async_context(Client(transport))


async def _every_tool(client: Client) -> list[types.Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__
