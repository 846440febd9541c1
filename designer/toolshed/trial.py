"""Trying one tool or one MCP server outside a run, under a run's rules."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.contrib.auth.models import User
from pydantic import TypeAdapter, ValidationError

from designer.documents.library import TeamLibrary
from designer.models import Document, Team
from designer.toolshed import consent
from designer.toolshed.models import McpServer, addresses_of
from designer.toolshed.supply import server_of, supplies_of
from swarmstudio import plugins
from swarmstudio.engine import schemas, teamfile
from swarmstudio.engine.events import Json
from swarmstudio.engine.ports import Function, ToolError
from swarmstudio.engine.spec import TOOL_SECONDS, McpTool, Tool, ToolBase
from swarmstudio.errors import Refused
from swarmstudio.text import storable, storable_value
from swarmstudio.tools.supplies import Supplies
from swarmstudio.tools.toolbox import open_toolbox

_TOOL: TypeAdapter[Tool] = TypeAdapter(Tool)


@dataclass(frozen=True)
class ToolTrial:
    ok: bool
    text: str  # what a model would be told: the result, or the error
    seconds: float


def try_tool(
    user: User,
    team: Team,
    name: str,
    tool_document: Document | None,
    arguments: Json,
    *,
    function: str = "",
    agreed: bool = False,
) -> ToolTrial:
    """Really call a tool. Raises Refused if it cannot be tried; the tool's own failure is a Trial like any other.

    `tool_document` is None for a built-in or a plugin's tool. `function` picks among an MCP server's tools. After
    a ConsentNeeded, show its message and call again with `agreed` if the user says yes.
    """
    name, arguments = storable(name), storable_value(arguments)
    tool = None if tool_document is None else consent.as_agreed(user, team, _parse(tool_document))
    if tool and consent.is_needed_to_try(user, team, tool):
        if not agreed:
            raise consent.ConsentNeeded(_question(tool))
        consent.agree_to_try(user, team, tool)
    supplies = replace(supplies_of(user, consented=True), addresses=addresses_of(team.id), library=TeamLibrary(team.id))
    began = time.monotonic()
    try:
        return ToolTrial(True, asyncio.run(_call(supplies, name, tool, function, arguments)), time.monotonic() - began)
    except ToolError as error:
        return ToolTrial(False, str(error), time.monotonic() - began)


def list_tools(server: McpServer) -> Sequence[Function]:
    """Connect to the server and ask. Raises ToolError."""

    async def ask(supplies: Supplies) -> Sequence[Function]:
        async with open_toolbox(supplies) as toolbox:
            return await toolbox.functions(server.name, McpTool(server=server.name))

    return asyncio.run(ask(Supplies(servers={server.name: server_of(server)})))


def _parse(document: Document) -> Tool:
    try:
        tool = _TOOL.validate_python(storable_value(document))
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, each['loc'][1:])) or 'kind'}: {each['msg']}" for each in error.errors())
        raise Refused(f"This tool is not complete. {'; '.join(causes)}.") from None
    if problem := schemas.schema_problem(tool.parameters):
        raise Refused(f"This tool's parameters are not a JSON Schema: {problem}")
    return tool


def _question(tool: Tool) -> str:
    does = teamfile.dump(tool.model_dump(exclude=set(ToolBase.model_fields), exclude_none=True)).strip()
    names = ", ".join(sorted(tool.secrets))
    return f"Someone else could have edited this tool. It uses your secret {names} like this:\n\n{does}"


async def _call(supplies: Supplies, name: str, tool: Tool | None, wanted: str, arguments: Json) -> str:
    async with open_toolbox(supplies, timeout=TOOL_SECONDS) as toolbox:  # a web request waits for it
        function = _pick(await toolbox.functions(name, tool), wanted)
        if problem := schemas.problem(function.parameters, arguments):
            raise ToolError(f"The arguments do not fit: {problem}")
        if reason := plugins.hooks().refuse_tool("", function.name, arguments):
            raise ToolError(reason)
        return await toolbox.call(name, tool, function.name, arguments)


def _pick(functions: Sequence[Function], wanted: str) -> Function:
    fitting = [each for each in functions if wanted in ("", each.name)]
    if len(fitting) != 1:
        raise ToolError(f"Choose one of its tools: {', '.join(each.name for each in functions)}.")
    return fitting[0]
