"""A run's tools, kept in step with the secrets, hosts, MCP servers and consent that its owner has now."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

from runs.worker.cutoff import Cutoff
from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Function, Toolbox, ToolError
from swarmstudio.engine.spec import McpTool, Tool
from swarmstudio.tools.supplies import Supplies


@dataclass(eq=False)
class _Use:
    name: str
    tool: Tool | None
    arguments: Json
    supplies: Supplies
    cutoff: Cutoff = field(default_factory=Cutoff)


class RunTools:
    """A toolbox's supplies are fixed, so a change opens a new one.

    Each MCP server has a toolbox to itself, so that its session outlives changes that do not concern it.
    """

    def __init__(self, supplies: Supplies, opener: Callable[[Supplies], AbstractAsyncContextManager[Toolbox]]) -> None:
        self._supplies = supplies
        self._opener = opener
        self._open: dict[str | None, tuple[Toolbox, AsyncExitStack]] = {}
        self._uses: set[_Use] = set()
        self._closing = AsyncExitStack()

    async def functions(self, name: str, tool: Tool | None) -> Sequence[Function]:
        async with self._using(name, tool, {}) as toolbox:
            return await toolbox.functions(name, tool)

    async def call(self, name: str, tool: Tool | None, function: str, arguments: Json) -> str:
        async with self._using(name, tool, arguments) as toolbox:
            return await toolbox.call(name, tool, function, arguments)

    def update(self, supplies: Supplies) -> None:
        before, self._supplies = self._supplies, supplies
        if supplies == before:
            return
        for use in self._uses:
            if _has_lost_something(use, supplies):
                message = f"{use.name} was cut off, because something that it uses was changed or revoked."
                use.cutoff.cut(partial(ToolError, f"{message} It may have taken effect."))
        self._open.pop(None, None)
        for server in [server for server in self._open if server and _server_changed(server, before, supplies)]:
            closed = asyncio.create_task(self._open.pop(server)[1].aclose())
            self._closing.push_async_callback(asyncio.wait, [closed])

    async def aclose(self) -> None:
        self._open.clear()
        await self._closing.aclose()

    @asynccontextmanager
    async def _using(self, name: str, tool: Tool | None, arguments: Json) -> AsyncIterator[Toolbox]:
        use, server = _Use(name, tool, arguments, self._supplies), tool.server if isinstance(tool, McpTool) else None
        self._uses.add(use)
        try:
            async with use.cutoff.guard():
                if server not in self._open:
                    stack = await self._closing.enter_async_context(AsyncExitStack())
                    self._open[server] = await stack.enter_async_context(self._opener(self._supplies)), stack
                yield self._open[server][0]
        finally:
            self._uses.remove(use)


def _server_changed(server: str, before: Supplies, now: Supplies) -> bool:
    return (before.servers.get(server), before.consented) != (now.servers.get(server), now.consented)


def _has_lost_something(use: _Use, now: Supplies) -> bool:
    before, tool = use.supplies, use.tool
    if isinstance(tool, McpTool):
        return _server_changed(tool.server, before, now)
    for secret in tool.secrets if tool else ():
        if not now.consented or now.secrets.get(secret) != before.secrets.get(secret):
            return True
    # The address is in the tool's definition or its arguments. Only the tool knows where, so any mention counts.
    mentioned = json.dumps([tool and tool.model_dump(mode="json"), use.arguments]).lower()
    return any(rule.rsplit(":", 1)[0] in mentioned for rule in before.allowed_hosts - now.allowed_hosts)
