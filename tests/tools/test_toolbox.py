import asyncio
import subprocess
import sys
import threading
from pkgutil import resolve_name

import pytest

from swarmstudio.engine.spec import MAX_RESULT_BYTES, FixedTool, HttpTool, McpTool, PythonTool
from swarmstudio.tools.supplies import StdioServer, Supplies
from swarmstudio.tools.toolbox import open_toolbox
from tests.engine.clock import in_simulated_time
from tests.tools.calling import KEY, SUPPLIES, call, failure, taking


def test_a_kinds_libraries_load_only_when_it_is_used():
    code = (
        "import sys, swarmstudio.tools.toolbox; print({'mcp', 'pydantic_monty', 'aiohttp', 'bs4'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


async def test_fixed_reply_is_filled_once_and_other_braces_stay():
    parameters = taking("a", "b", "absent", seats={"default": 2})
    tool = FixedTool(parameters=parameters, reply='{a} {b} [{absent}] {seats} {"x": {other}} {secret.KEY}')
    assert await call(tool, {"a": "{b}", "b": [True]}) == '{b} [true] [] 2 {"x": {other}} {secret.KEY}'


async def test_tool_that_declares_no_parameters_takes_any():
    assert await call(FixedTool(reply="to {city}"), {"city": "上海"}) == "to 上海"


async def test_result_limit_counts_bytes():
    assert len(await call(FixedTool(reply="x" * MAX_RESULT_BYTES))) == MAX_RESULT_BYTES
    assert "limit of 1 MB" in await failure(FixedTool(reply="é" * (MAX_RESULT_BYTES // 2 + 1)))


async def test_result_can_be_stored():
    assert await call(FixedTool(reply="{x}"), {"x": "a\0b\ud800"}) == "a\ufffdb\ufffd"


async def test_slow_tool_times_out(website):
    released = threading.Event()
    website.serve("/", lambda request: released.wait(60) and None)
    message = await failure(HttpTool(url=website.url()), timeout=0.2)
    released.set()
    assert message == "lookup timed out after 0.2 seconds."


async def test_long_error_is_redacted_before_it_is_cut(website):
    website.serve("/", "x" * 1965 + KEY + "y" * 9000, status=500)
    message = await failure(HttpTool(url=website.url()))
    assert len(message) < 4100
    assert "s3c" not in message


async def test_unknown_tool_is_named():
    assert "no tool called nowhere" in await failure("nowhere")


@pytest.mark.parametrize(
    ("name", "tool", "repeatable"),
    [
        ("a", FixedTool(), True),
        ("a", PythonTool(code="1"), True),
        ("run_python", None, True),
        ("read_web_page", None, True),
        ("a", HttpTool(url="http://api.test"), False),
    ],
)
async def test_tools_without_side_effects_are_repeatable_by_nature(name, tool, repeatable):
    async with open_toolbox(SUPPLIES) as toolbox:
        [function] = await toolbox.functions(name, tool)
    assert (function.name, function.repeatable) == (name, repeatable)


async def test_dry_run_reaches_nothing_outside(website):
    assert "dry run" in await call(HttpTool(url=website.url(), repeatable=True), dry_run=True)
    assert "dry run" in await call("read_web_page", {"url": website.url()}, dry_run=True)
    assert await call(PythonTool(code="6 * 7"), dry_run=True) == "42"
    assert website.requests == []


async def test_dry_run_starts_no_mcp_server(tmp_path):
    supplies = Supplies(servers={"shop": StdioServer(("touch", str(tmp_path / "started")))})
    tool = McpTool(server="shop", only=["buy"])
    async with open_toolbox(supplies, dry_run=True) as toolbox:
        assert [function.name for function in await toolbox.functions("shop", tool)] == ["buy"]
        assert "dry run" in await toolbox.call("shop", tool, "buy", {})
    assert not (tmp_path / "started").exists()


async def test_stand_in_replaces_only_what_is_not_repeatable(website):
    stand_in = "stand-in for {}".format
    assert await call(HttpTool(url=website.url()), stand_in=stand_in) == "stand-in for lookup"
    assert await call(McpTool(server="shop"), stand_in=stand_in) == "stand-in for lookup"
    assert website.requests == []
    assert await call(HttpTool(url=website.url(), repeatable=True), stand_in=stand_in) == "ok"
    assert await call("read_web_page", {"url": website.url()}, stand_in=stand_in) == "ok"
    assert await call(FixedTool(reply="set"), stand_in=stand_in) == "set"


@pytest.mark.parametrize("tool", [HttpTool(url="http://api.test/", timeout=900), McpTool(server="shop", timeout=900)])
@in_simulated_time
async def test_a_tool_may_set_its_own_time_limit(tool, monkeypatch):
    async def take(self, tool, function, arguments):
        await asyncio.sleep(arguments["seconds"])
        return "Done."

    monkeypatch.setattr(resolve_name(tool.runner), "call", take)
    monkeypatch.setattr(asyncio, "to_thread", lambda function, name: asyncio.sleep(0, function(name)))
    assert await call(tool, {"seconds": 899}) == "Done."
    assert "timed out after 900 seconds" in await failure(tool, {"seconds": 901})
    assert "timed out after 120 seconds" in await failure(tool.model_copy(update={"timeout": None}), {"seconds": 121})


def test_a_tool_without_a_time_limit_keeps_the_digest_that_users_agreed_to():
    assert "timeout" not in HttpTool(url="http://api.test/").model_dump() | McpTool(server="shop").model_dump()
