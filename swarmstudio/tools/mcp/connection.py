"""A connection to one MCP server that any task may use.

The SDK's client must be entered and left by one task, and cancels that task when its transport fails. So the
connection lives in a task of its own.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from tempfile import TemporaryFile
from typing import TextIO

import anyio
import httpx2
from anyio.abc import TaskGroup
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import SessionNotFoundError

from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import ToolError
from swarmstudio.tools.mcp import oauth
from swarmstudio.tools.supplies import Server, StdioServer

_LONGEST_COMPLAINT = 100_000
_SUBSCRIBE_SECONDS = 5
_SIGN_IN = "it wants a sign-in. Under MCP servers, an admin can press Connect, or give it a key as a hidden header."


class SessionExpired(ToolError):
    """The server no longer knows the session, so it did not act on the request."""


class McpConnection:
    def __init__(self, name: str, server: Server) -> None:
        self.name = name
        self.access_tokens: set[str] = set()  # those that were sent, to be redacted
        self._server = server
        self._client: Client | None = None
        self._tools: list[types.Tool] | None = None  # None: to be asked for
        self._changes = 0
        self._listing = asyncio.Lock()
        self._failure = "the connection was closed"
        self._unauthorized = False
        self._expired = False
        self._settled = asyncio.Event()
        self._closing = asyncio.Event()
        self._connecting = anyio.CancelScope()
        self._task = asyncio.create_task(self._hold())

    @property
    def usable(self) -> bool:
        return not (self._task.done() or self._closing.is_set() or self._expired)

    async def tools(self) -> list[types.Tool]:
        client = await self._connected()
        async with self._listing:
            if self._tools is not None:
                return self._tools
            changes = self._changes
            with self._explained():
                tools = await _every_tool(client)
            self._tools = tools if changes == self._changes else None
            return tools

    async def call(self, function: str, arguments: Json) -> types.CallToolResult:
        client = await self._connected()
        with self._explained():
            return await client.call_tool(function, arguments)

    async def close(self) -> None:
        self._closing.set()
        if not self._settled.is_set():
            # Not task.cancel(), which would also cut short the SDK's shutdown of the server's process.
            self._connecting.cancel()
        await self._task

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except SessionNotFoundError:
            # It stays open, so that each other call in flight learns whether it ran.
            self._expired = True
            raise SessionExpired(f"The MCP server {self.name} failed: it keeps losing its session.") from None
        except (MCPError, OAuthError) as error:
            if isinstance(error, MCPError) and error.code == types.CONNECTION_CLOSED:
                self._closing.set()
            raise ToolError(f"The MCP server {self.name} failed: {self._cause(error)}") from None

    def _cause(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, AuthorizationRequiredError) or (self._unauthorized and isinstance(error, MCPError)):
            return _SIGN_IN
        return str(error) or type(error).__name__

    async def _connected(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise ToolError(f"The MCP server {self.name} could not be used: {self._failure}")
        return self._client

    async def _hold(self) -> None:
        with TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
            try:
                with self._connecting:
                    async with self._connect(stderr) as client, anyio.create_task_group() as background:
                        await self._subscribe(client, background)
                        self._tools = await _every_tool(client)
                        self._client = client
                        self._settled.set()
                        await self._closing.wait()
                        background.cancel_scope.cancel()
            except Exception as error:
                stderr.seek(0)
                # Whole lines, since half a credential would not be redacted.
                self._failure = f"{self._cause(error)}\n{''.join(stderr.readlines(_LONGEST_COMPLAINT))}".strip()
            finally:
                self._client = None
                self._settled.set()

    @asynccontextmanager
    async def _connect(self, stderr: TextIO) -> AsyncIterator[Client]:
        server = self._server
        async with AsyncExitStack() as stack:
            if isinstance(server, StdioServer):
                # The SDK adds only HOME, PATH and the like from our own environment.
                program, *arguments = server.command
                launch = StdioServerParameters(command=program, args=arguments, env=dict(server.environment))
                transport = stdio_client(launch, errlog=stderr)
            else:
                http = await stack.enter_async_context(oauth.http_client())
                http.headers.update(server.headers)
                http.event_hooks["response"].append(self._note_response)
                if server.oauth:
                    http.auth = oauth.auth(server.url, server.oauth)
                transport = streamable_http_client(server.url, http_client=http)
            # The SDK's check of a result would run the server's patterns on the loop, with no time limit.
            client = Client(transport, message_handler=self._note_message, cache=None, validate_tool_results=False)
            yield await stack.enter_async_context(client)

    async def _note_response(self, response: httpx2.Response) -> None:
        self._unauthorized = response.status_code == 401
        if not isinstance(self._server, StdioServer) and self._server.oauth:
            self.access_tokens.update(response.request.headers.get("Authorization", "").split()[1:])

    async def _note_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._forget_tools()

    def _forget_tools(self) -> None:
        self._tools, self._changes = None, self._changes + 1

    async def _subscribe(self, client: Client, background: TaskGroup) -> None:
        """Since the protocol of 2026, a server announces changes only to those who ask."""

        async def listen() -> None:
            with suppress(ListenNotSupportedError, SubscriptionLost, MCPError, OAuthError):
                async with client.listen(tools_list_changed=True) as changes:
                    subscribed.set()
                    async for _ in changes:
                        self._forget_tools()
            subscribed.set()

        subscribed = asyncio.Event()
        if (offered := client.server_capabilities.tools) and offered.list_changed:
            background.start_soon(listen)
            with anyio.move_on_after(_SUBSCRIBE_SECONDS):
                await subscribed.wait()


async def _every_tool(client: Client) -> list[types.Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools
