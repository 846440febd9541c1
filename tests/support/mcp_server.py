"""A real MCP server. Run with no argument it speaks stdio; given a port, streamable HTTP on loopback."""

import asyncio
import os
import sys
from pathlib import Path

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

COMMAND = (sys.executable, __file__)

server = MCPServer("test", log_level="ERROR")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool()
def process_id() -> int:
    return os.getpid()


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def header(name: str, context: Context) -> str:
    return context.request_context.request.headers.get(name, "unset")


@server.tool()
def repeat(times: int) -> str:
    return "x" * times


@server.tool()
def picture() -> Image:
    return Image(data=b"not really a picture", format="png")


@server.tool()
def fail() -> str:
    raise ToolError("The shelf is empty.")


@server.tool()
async def grow(name: str, context: Context) -> str:
    server.add_tool(add, name=name)
    await context.notify_tools_changed()
    return "Grown."


@server.tool()
def die() -> str:
    os._exit(1)


@server.tool()
async def hang(mark: str) -> str:
    await asyncio.to_thread(Path(mark).touch)
    await asyncio.Event().wait()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
