"""What HTTP and MCP tools return that is not text is kept among the run's files."""

import pytest

from swarmstudio.engine.events import FileRef
from swarmstudio.engine.spec import HttpTool, McpTool
from swarmstudio.tools.supplies import StdioServer, Supplies
from swarmstudio.tools.toolbox import open_toolbox
from tests.support.mcp_server import COMMAND
from tests.tools.calling import call


class Saved(dict):
    async def save(self, name, data, returned=False):
        self[name] = data
        return FileRef(id="1", name=name, size=len(data))


async def test_an_http_tools_pdf(website):
    website.serve("/terms", b"%PDF-1.7 terms")
    saved, supplies = Saved(), Supplies(allowed_hosts=frozenset({f"127.0.0.1:{website.port}"}))
    result = await call(HttpTool(url=website.url("/terms", "127.0.0.1")), supplies=supplies, files=saved)
    [(name, data)] = saved.items()
    assert name in result
    assert data == b"%PDF-1.7 terms"


@pytest.mark.slow
async def test_an_mcp_tools_picture():
    saved = Saved()
    async with open_toolbox(Supplies(servers={"shop": StdioServer(COMMAND)}), files=saved) as toolbox:
        result = await toolbox.call("shop", McpTool(server="shop"), "picture", {})
    [(name, data)] = saved.items()
    assert name in result
    assert (name[-4:], len(data)) == (".png", 20)
