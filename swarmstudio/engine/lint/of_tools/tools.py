"""Tools, and the steps that run them."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import urlsplit

from swarmstudio.engine import schemas
from swarmstudio.engine.lint.of_tools.json_schemas import fault_of
from swarmstudio.engine.lint.problems import Fix, Operation, Problem, error, removing, setting, warning
from swarmstudio.engine.lint.scope import CheckedTeam, listed
from swarmstudio.engine.spec import (
    RESERVED_HEADERS,
    FixedTool,
    HttpTool,
    InstalledTool,
    McpTool,
    Schema,
    Tool,
    ToolStep,
)
from swarmstudio.engine.teamfile import Place, closest
from swarmstudio.engine.values import given

_BUILT_IN_ARGUMENTS = {
    "ask_user": ["question"],
    "run_python": ["code"],
    "read_web_page": ["url"],
    "remember": ["key", "value"],
    "save_file": ["name", "content"],
}
_PLACEHOLDER = re.compile(r"(?<!\{)\{(\w{1,40})\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def tool_steps_have_their_arguments(scope: CheckedTeam) -> Iterator[Problem]:
    for name, step in scope.team.nodes.items():
        if not isinstance(step, ToolStep):
            continue
        schema, place = _parameters(step.tool, scope.level.tools.get(step.tool)), scope.at("nodes", name, "arguments")
        if missing := [key for key in schema.get("required", []) if key not in step.arguments]:
            fix = Fix("Pass it the previous output", (Operation("set", (*place, missing[0]), "{last}"),))
            message = f"`{name}` gives `{step.tool}` no {listed(missing)}, which it requires."
            yield error("missing_argument", message, place, fix if len(missing) == 1 else None)
        elif not _has_placeholders(step) and (
            problem := _argument_problem(json.dumps([schema, step.arguments], default=str))
        ):
            if problem.startswith(schemas.TOO_COSTLY):
                # Every start checks the team again, so it cannot be published, and its other steps are left.
                yield error("bad_schema", f"`{step.tool}` cannot take these arguments: {problem}.", place)
                return
            yield warning("bad_argument", f"`{step.tool}` does not take these arguments: {problem}.", place)


@lru_cache(maxsize=256)  # a check may take seconds, and a team is checked again as it is stored and at every start
def _argument_problem(schema_and_arguments: str) -> str | None:
    return schemas.problem(*json.loads(schema_and_arguments))


def mcp_steps_name_one_tool(scope: CheckedTeam) -> Iterator[Problem]:
    for name, step in scope.team.nodes.items():
        tool = scope.level.tools.get(step.tool) if isinstance(step, ToolStep) else None
        if isinstance(tool, McpTool) and len(tool.only or ()) != 1:
            message = f"`{name}` runs one tool, so its MCP tool must name exactly one under `only`."
            report = warning if tool.only is None else error  # the server may offer just one
            yield report("mcp_step", message, scope.at("nodes", name, "tool"))


def _parameters(name: str, tool: Tool | None) -> Schema:
    if tool is None or isinstance(tool, InstalledTool):
        return given.offered({"required": _BUILT_IN_ARGUMENTS.get(name, [])}, tool.given if tool else ())
    return {} if isinstance(tool, McpTool) or fault_of(tool.parameters) else given.offered(tool.parameters, tool.given)


def _has_placeholders(step: ToolStep) -> bool:
    return re.search(r'\{[^{}"]+\}', schemas.compact(step.arguments)) is not None


def deadlines_have_an_approval(scope: CheckedTeam) -> Iterator[Problem]:
    for name, tool in scope.team.tools.items():
        if tool.approval_timeout and not tool.approval:
            fix = setting("Ask a person first", scope.at("tools", name, "approval"), True)
            message = f"`{name}` has an `approval_timeout` but no `approval`, so it runs without asking."
            yield warning("unused_key", message, scope.at("tools", name, "approval_timeout"), fix)


def requests_can_be_sent(scope: CheckedTeam) -> Iterator[Problem]:
    for name, tool in scope.team.tools.items():
        if not isinstance(tool, HttpTool):
            continue
        if fault := _url_fault(tool.at({tool.address: "https://example.com"}).url):
            yield error("bad_url", fault, scope.at("tools", name, "url"))
        for header in tool.headers:
            if header.lower() in RESERVED_HEADERS or not _HEADER_NAME.fullmatch(header):
                place = scope.at("tools", name, "headers", header)
                yield error(
                    "bad_header", f"A tool cannot send a header called `{header}`.", place, removing("Remove it", place)
                )


def _url_fault(url: str) -> str | None:
    if "{" in re.split(r"(?<![:/])[/?#]", url, maxsplit=1)[0]:
        return (
            "A parameter cannot set the scheme, host or port. Spell them out, or start with {address.NAME} and a "
            "slash, and use parameters in the path or query."
        )
    try:
        parts = urlsplit(url.strip())
        is_whole = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_whole = False
    return None if is_whole else "The url must start with http:// or https:// and a host."


def placeholders_are_parameters(scope: CheckedTeam) -> Iterator[Problem]:
    for name, tool in scope.team.tools.items():
        declared = tool.parameters.get("properties")
        known = [*(declared if isinstance(declared, dict) else ()), *tool.given]
        for place, text in _templates(tool, scope.at("tools", name)):
            for typed in dict.fromkeys(_PLACEHOLDER.findall(text)[:20]):
                if typed in known:
                    continue
                if meant := closest(typed, known):
                    fix = setting(f"Use {{{meant}}}", place, text.replace(f"{{{typed}}}", f"{{{meant}}}"))
                else:
                    parameter = scope.at("tools", name, "parameters", "properties", typed)
                    fix = setting("Add the parameter", parameter, {"type": "string"})
                message = f"`{{{typed}}}` is not a parameter of `{name}`, so no model knows to fill it in."
                yield warning("unknown_parameter", message, place, None if fault_of(tool.parameters) else fix)


def _templates(tool: Tool, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(tool, FixedTool):
        yield (*place, "reply"), tool.reply
    if isinstance(tool, HttpTool):
        yield (*place, "url"), tool.url
        yield from (((*place, "headers", header), value) for header, value in tool.headers.items())


def every_tool_is_used(scope: CheckedTeam) -> Iterator[Problem]:
    inside = f"{scope.level.path}/" if scope.level.path else ""
    used = {tool for path, tool in scope.graph.tool_users if path.startswith(inside)}
    for name in scope.team.tools:
        if name not in used:
            place = scope.at("tools", name)
            yield warning(
                "unused_tool", f"No agent or step has the tool `{name}`.", place, removing("Remove it", place)
            )
