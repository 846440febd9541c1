"""AutoGen's tools. Source code is read for its parameters only, and is neither run nor kept."""

import ast
import re
from typing import Any

from designer.importers.autogen.component import Component
from designer.importers.autogen.draft import Part, TeamBuilder
from designer.importers.fields import stand_in, without_blanks
from designer.importers.python.schemas import SchemaReader
from designer.importers.python.values import Definition

# Any other header may be a credential, whatever it is called.
_PLAIN_HEADERS = ("accept", "accept-language", "content-type", "user-agent")


def tool_of(tool: Component, agent: str, draft: TeamBuilder) -> str | None:
    """The name of the tool that takes its place, if any."""
    if tool.kind == "FunctionTool":
        return _stand_in(tool, draft)
    if tool.kind == "HttpTool":
        return _http(tool, draft)
    if "Mcp" in tool.kind:
        return _mcp(tool, agent, draft)
    if tool.kind == "PythonCodeExecutionTool":
        draft.notes.add(f"`{agent}` runs code with `run_python`, in a sandbox with no files, network or packages.")
        return "run_python"
    draft.notes.add(f"The tool `{tool.title or tool.kind}` of `{agent}` has no counterpart here, and was left out.")
    return None


def _stand_in(tool: Component, draft: TeamBuilder) -> str:
    name = tool.needed_text("name")
    fixed = stand_in(name, tool.text("description"), _parameters(tool.text("source_code")), draft.notes)
    tool.skip("global_imports", "has_cancellation_support").report(name, draft.notes)
    return draft.add_tool(name, fixed)


def _parameters(source: str) -> Part | None:
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    function = next((one for one in statements if isinstance(one, ast.FunctionDef | ast.AsyncFunctionDef)), None)
    return SchemaReader().of_function(Definition(function, {})) if function else None


def _http(tool: Component, draft: TeamBuilder) -> str:
    name, method, path = tool.needed_text("name"), tool.text("method") or "POST", tool.text("path") or "/"
    port = tool.number("port")
    url = f"{tool.text('scheme') or 'http'}://{tool.needed_text('host')}{f':{port}' if port else ''}/{path.lstrip('/')}"
    parameters: dict[str, Any] = tool.take("json_schema", dict) or {}
    fields = parameters.get("properties")
    rest = {key: f"{{{key}}}" for key in (fields if isinstance(fields, dict) else ()) if f"{{{key}}}" not in path}
    in_query = method in ("GET", "DELETE")
    if in_query and rest:
        url += ("&" if "?" in url else "?") + "&".join(f"{key}={value}" for key, value in rest.items())
    http: Part = {"kind": "http", "description": tool.text("description"), "parameters": parameters, "method": method}
    http |= {"url": url, "headers": _headers(tool, name, draft), "body": None if in_query else rest}
    tool.skip("return_type").report(name, draft.notes)
    return draft.add_tool(name, without_blanks(http))


def _headers(tool: Component, name: str, draft: TeamBuilder) -> dict[str, str]:
    headers = {}
    for header, value in (tool.take("headers", dict) or {}).items():
        if header.lower() in _PLAIN_HEADERS:
            headers[header] = str(value)
        else:
            secret = re.sub(r"[^A-Z0-9]+", "_", f"{name} {header}".upper())
            headers[header] = f"{{secret.{secret}}}"
            draft.notes.add(
                f"The `{header}` header of `{name}` was not kept. Add its whole value as the secret `{secret}`."
            )
    return headers


def _mcp(tool: Component, agent: str, draft: TeamBuilder) -> str:
    only = (tool.take("tool", dict) or {}).get("name")
    server = re.sub(r"[^A-Za-z0-9_-]+", "_", f"{agent}_mcp")
    draft.notes.add(
        f"The MCP server of `{agent}` is no part of a team. An admin can set it up under the name `{server}`."
    )
    tool.skip("server_params").report(server, draft.notes)
    return draft.add_tool(
        str(only or server), without_blanks({"kind": "mcp", "server": server, "only": only and [str(only)]})
    )
