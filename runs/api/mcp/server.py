"""The SDK's server, made anew for each request. It keeps no session, so any web server can take any request."""

from importlib.metadata import version
from itertools import count
from typing import Any

import anyio
from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from runs import actions
from runs.access import TeamActor
from runs.api.conventions import errors
from runs.api.mcp import bridge, calls, tools
from runs.models import Run
from swarmstudio.database.connections import DatabaseThreads, retry_during_outage
from swarmstudio.errors import Refused
from swarmstudio.text import shorten
from swarmstudio.web import admission
from swarmstudio.web.requests import studio_address

_VERSION = version("swarmstudio")
# Reading and checking teams can take long.
_threads = DatabaseThreads(4, "mcp")


async def respond(request: HttpRequest, actor: User | TeamActor) -> HttpResponseBase:
    handlers = _Handlers(actor, request.GET.getlist("team"), studio_address(request))
    server = Server(
        "Swarm Studio", version=_VERSION, on_list_tools=handlers.list_tools, on_call_tool=handlers.call_tool
    )
    manager = StreamableHTTPSessionManager(
        server, stateless=True, max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    )

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    return await bridge.respond(application, request)


class _Handlers:
    def __init__(self, actor: User | TeamActor, chosen: list[str], address: str) -> None:
        self._actor = actor
        self._chosen = chosen
        self._address = address

    async def list_tools(
        self, context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        cursor = params.cursor if params else None
        try:
            return await _threads.run(lambda: tools.listing(tools.offered(self._actor, self._chosen), cursor))
        except Exception as error:
            code = types.INVALID_PARAMS if isinstance(error, Refused) else types.INTERNAL_ERROR
            raise MCPError(code, errors.as_refusal(error).message) from error

    async def call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        """What went wrong is a result, so that the calling model reads it."""
        try:
            return calls.result(await self._carry_out(context, params), self._address)
        except MCPError:
            raise
        except Exception as error:
            message = types.TextContent(text=errors.as_refusal(error).message)
            return types.CallToolResult(content=[message], is_error=True)

    async def _carry_out(self, context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> Run:
        # A client that hangs up during the start must still have its run stopped.
        with anyio.CancelScope(shield=True):
            run, after = await _threads.run(lambda: self._begin(params))
        admission.make_way()
        moves = count(1)
        try:
            return await calls.follow(run, after, lambda move: context.session.report_progress(next(moves), None, move))
        except anyio.get_cancelled_exc_class():
            with anyio.CancelScope(shield=True):
                await retry_during_outage(actions.cancel_run, run, self._actor)
            raise

    def _begin(self, params: types.CallToolRequestParams) -> tuple[Run, int]:
        team = tools.find(tools.offered(self._actor, self._chosen), params.name)
        if team is None:
            raise MCPError(types.INVALID_PARAMS, f"There is no published team called {shorten(params.name, 100)}.")
        return calls.begin(self._actor, tools.read_call(team, params.arguments or {}))
