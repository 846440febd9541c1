"""One run's MCP servers."""

import asyncio
import base64
import binascii
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from mcp import types

from swarmstudio import bounded
from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Function, ToolError
from swarmstudio.engine.spec import McpTool
from swarmstudio.json_values import map_texts
from swarmstudio.redaction import Redactor
from swarmstudio.tools.files import keep
from swarmstudio.tools.kind import Kind
from swarmstudio.tools.mcp.connection import McpConnection, SessionExpired
from swarmstudio.tools.mcp.results import check_output, file_in, result_text
from swarmstudio.tools.supplies import Supplies

T = TypeVar("T")


class Mcp(Kind[McpTool]):
    """A server is started when the run first needs it, is shared by the run's agents, and ends with the run."""

    def __init__(self, supplies: Supplies) -> None:
        super().__init__(supplies)
        self._redactor = supplies.redactor
        self._links: list[McpConnection] = []

    async def functions(self, name: str, tool: McpTool) -> Sequence[Function]:
        listed = {each.name: each for each in await self._ask(tool.server, McpConnection.tools)}
        if missing := [wanted for wanted in tool.only or () if wanted not in listed]:
            raise ToolError(
                f"The MCP server {tool.server} has no tool called {', '.join(missing)}. It has: {', '.join(listed)}."
            )
        offered = [each for each in listed.values() if tool.only is None or each.name in tool.only]
        return [await bounded.settled(self._function, each) for each in offered]

    async def offline_functions(self, name: str, tool: McpTool) -> Sequence[Function]:
        names = [name] if tool.only is None else tool.only
        return [Function(each, tool.description, tool.parameters) for each in names]

    async def call(self, tool: McpTool, function: str, arguments: Json) -> str:
        if tool.only is not None and function not in tool.only:
            raise ToolError(f"This team may not use {function} of the MCP server {tool.server}.")
        try:
            listed = await self._ask(tool.server, McpConnection.tools)
            result = await self._ask(tool.server, lambda link: link.call(function, arguments))
            await check_output(result, next((each for each in listed if each.name == function), None))
        except ToolError as error:
            raise ToolError(await bounded.settled(self._without_tokens, str(error))) from None
        kept = {} if result.is_error else await self._keep_files(function, result)
        text = await bounded.settled(self._without_tokens, result_text(result, kept))
        if result.is_error:
            raise ToolError(text or f"{function} failed, and the server did not say why.")
        return text

    async def close(self) -> None:
        await asyncio.gather(*(link.close() for link in self._links))

    async def _ask(self, server: str, request: Callable[[McpConnection], Awaitable[T]]) -> T:
        try:
            return await request(self._link(server))
        except SessionExpired:
            return await request(self._link(server))

    async def _keep_files(self, function: str, result: types.CallToolResult) -> dict[int, str]:
        def redact(text: str) -> str:
            return self._redactor.redact(self._without_tokens(text))

        kept: dict[int, str] = {}
        for place, block in enumerate(result.content):
            if file := file_in(block):
                with suppress(binascii.Error):
                    kept[place] = await keep(self.files, function, file[0], base64.b64decode(file[1]), redact)
        return kept

    def _without_tokens(self, text: str) -> str:
        """OAuth tokens change during a run, so the toolbox does not know them."""
        return Redactor((link.name, token) for link in self._links for token in link.access_tokens).redact(text)

    def _link(self, name: str) -> McpConnection:
        if name not in self.supplies.servers:
            raise ToolError(f"There is no MCP server called {name} that you may use. An admin can set it up for you.")
        if not self.supplies.consented:
            raise ToolError(f"The MCP server {name} was not used: you have not agreed to this version's tools.")
        link = next((link for link in self._links if link.name == name and link.usable), None)
        if link is None:
            link = McpConnection(name, self.supplies.servers[name])
            self._links.append(link)
        return link

    def _function(self, tool: types.Tool) -> Function:
        # Descriptions and defaults are stored with every model call, and a server may build them from its settings.
        parameters = map_texts(tool.input_schema, lambda _, text: self._redactor.redact(text))
        return Function(tool.name, self._redactor.redact(tool.description or ""), parameters)
