"""What a program gives a team's tools, in place of what a studio holds: functions, secrets, servers and addresses."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypedDict

from pydantic import PydanticUserError
from yarl import URL

from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import Function, Toolbox, ToolError
from swarmstudio.engine.spec import BUILT_IN_TOOLS, DocumentsTool, HttpTool, McpTool, Tool, ToolBase
from swarmstudio.engine.teamfile import Document
from swarmstudio.engine.teamfile.shape import TOOL_KINDS, keys_of, teams_in
from swarmstudio.errors import Refused
from swarmstudio.plugins import PluginTool
from swarmstudio.providers.variables import address_problem
from swarmstudio.tools.plugin import parameters_of
from swarmstudio.tools.supplies import HttpServer, SecretValue, Server, StdioServer, Supplies
from swarmstudio.tools.web.addresses import HOW_TO_ALLOW, host_rule

Functions = Iterable[Callable[..., Any]]
UsedTools = Sequence[tuple[str, Tool]]


class ToolOptions(TypedDict, total=False):
    secrets: Mapping[str, str | SecretValue]
    addresses: Mapping[str, str]
    allowed_hosts: Iterable[str]
    servers: Mapping[str, Mapping[str, Any]]  # as under `mcpServers` in other programs' settings


def functions_of(tools: Functions) -> dict[str, PluginTool]:
    found: dict[str, PluginTool] = {}
    for function in tools:
        name = getattr(function, "__name__", "")
        if not callable(function) or not name.isidentifier():
            raise Refused(f"A tool is a function with a name, and {function!r} is not. Write it with def.")
        if name in BUILT_IN_TOOLS or name in found:
            raise Refused(f"There is already a tool called {name}.")
        try:
            parameters_of(function)
        except ToolError as error:
            raise Refused(str(error)) from None
        except (PydanticUserError, NameError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise Refused(f"The parameters of {name} must have types that JSON can carry. {cause}") from None
        found[name] = PluginTool(function, repeatable=False)
    return found


def replace_tools(document: Document, functions: Mapping[str, PluginTool]) -> None:
    """A tool that a function replaces keeps the keys that all kinds have, and takes the function's parameters."""
    for _, team in teams_in(document):
        tools = team["tools"] if isinstance(team.get("tools"), dict) else {}
        for name in tools.keys() & functions.keys():
            if isinstance(tools[name], dict):
                of_its_kind = {key for kind in TOOL_KINDS.values() for key in keys_of(kind)} - keys_of(ToolBase).keys()
                kept = {key: value for key, value in tools[name].items() if key not in of_its_kind}
                tools[name] = kept | {"kind": "fixed", "parameters": parameters_of(functions[name].function)}


def gather(graph: Graph, functions: Mapping[str, PluginTool], options: ToolOptions, dry_run: bool) -> Supplies:
    """Raises Refused with all that the team's tools lack. A dry run reaches nothing outside, so it needs less."""
    for name in sorted(functions.keys() - {name for _, name in graph.tool_users}):
        warnings.warn(f"No agent or step of this team has a tool called {name}.", stacklevel=5)
    defined = ((name, graph.level(path).tools.get(name)) for path, name in graph.tool_users)
    used = [(name, tool) for name, tool in defined if tool]
    addresses = {name: _address(name, url) for name, url in options.get("addresses", {}).items()}
    secrets = {
        name: _secret(name, value, used, addresses) for name, value in options.get("secrets", {}).items() if value
    }
    supplies = Supplies(
        secrets=secrets,
        servers={name: _server(name, entry) for name, entry in options.get("servers", {}).items()},
        allowed_hosts=frozenset([*_hosts(options.get("allowed_hosts", ())), *map(_origin, addresses.values())]),
        addresses=addresses,
        functions=functions,
    )
    if lacking := [line for name, tool in used for line in _lacks(name, tool, supplies, dry_run)]:
        raise Refused("\n".join(dict.fromkeys(lacking)), code="not_set_up")
    return supplies


def _lacks(name: str, tool: Tool, supplies: Supplies, dry_run: bool) -> Iterator[str]:
    if isinstance(tool, DocumentsTool):
        yield (
            f"{name} searches the collection {tool.collection}, and only a studio has collections. "
            f"Run the team there, or pass a function {name}(query) in tools=[...]."
        )
    if dry_run:
        return
    for secret in sorted(tool.secrets - supplies.secrets.keys()):
        yield f'{name} uses the secret {secret}. Pass secrets={{"{secret}": ...}}.'
    if tool.address and tool.address not in supplies.addresses:
        yield f'{name} calls the address {tool.address}. Pass addresses={{"{tool.address}": "https://..."}}.'
    if isinstance(tool, McpTool) and tool.server not in supplies.servers:
        yield f'{name} uses the MCP server {tool.server}. Pass servers={{"{tool.server}": {{"url": ...}}}}.'


def _address(name: str, url: str) -> str:
    if problem := address_problem(url):
        raise Refused(f"The address {name} {problem}.")
    return url.rstrip("/")


def _origin(url: str) -> str:
    """With its port, so that the host's other services stay out of reach."""
    parsed = URL(url)
    return _hosts([f"{parsed.host_subcomponent}:{parsed.port}"])[0]


def _hosts(typed: Iterable[str]) -> list[str]:
    try:
        return [host_rule(host) for host in ([typed] if isinstance(typed, str) else typed)]
    except ValueError as error:
        raise Refused(f"That is not a host. {error}") from None


def _secret(name: str, value: str | SecretValue, used: UsedTools, addresses: Mapping[str, str]) -> SecretValue:
    """A secret goes to one host. Unless the program names it, that is the host of the tools that use the secret."""
    if isinstance(value, SecretValue):
        return SecretValue(_hosts([value.host])[0], value.value)
    hosts = set()
    for _, tool in used:
        if isinstance(tool, HttpTool) and name in tool.secrets:
            with suppress(ValueError):  # the tool's call says what is wrong with its url
                hosts.add(host_rule(tool.at(addresses).url.strip()))
    if len(hosts) > 1:
        raise Refused(
            f"This team would send the secret {name} to {' and '.join(sorted(hosts))}, but a secret is for one host. "
            "Give each its own, or name the host with SecretValue(host, value)."
        )
    return SecretValue(next(iter(hosts), ""), value)


def _server(name: str, entry: Mapping[str, Any]) -> Server:
    match entry:
        case {"url": str(url)}:
            return HttpServer(url, dict(entry.get("headers", {})))
        case {"command": command} if isinstance(arguments := entry.get("args", ()), list | tuple):
            return StdioServer(tuple(map(str, [command, *arguments])), dict(entry.get("env", {})))
    raise Refused(f"The MCP server {name} is a mapping: a url and any headers, or a command, a list of args and env.")


@dataclass(frozen=True)
class ProgramTools:
    """A toolbox whose advice is for the program's author, since there is no admin."""

    toolbox: Toolbox

    async def functions(self, name: str, tool: Tool | None) -> Sequence[Function]:
        return await self.toolbox.functions(name, tool)

    async def call(self, name: str, tool: Tool | None, function: str, arguments: Json) -> str:
        try:
            return await self.toolbox.call(name, tool, function, arguments)
        except ToolError as error:
            raise ToolError(str(error).replace(HOW_TO_ALLOW, "The program can pass it in allowed_hosts.")) from None
