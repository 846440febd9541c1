import asyncio
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from mcp import types

from swarmstudio import bounded
from swarmstudio.engine.ports import ToolError
from swarmstudio.engine.spec import McpTool
from swarmstudio.tools.mcp.connection import McpConnection
from swarmstudio.tools.mcp.kind import Mcp
from swarmstudio.tools.supplies import HttpServer, SecretValue, StdioServer, Supplies
from swarmstudio.tools.toolbox import open_toolbox
from tests.support.mcp_server import COMMAND
from tests.support.ports import free_port, is_open
from tests.support.waiting import wait_for
from tests.tools.calling import failure, until

pytestmark = pytest.mark.slow

SHOP = McpTool(server="shop")
TOKEN = "planted-server-token"


def over(server):
    return Supplies(servers={"shop": server})


@contextmanager
def http_server():
    port = free_port()
    with subprocess.Popen([*COMMAND, str(port)]) as process:
        try:
            wait_for(lambda: is_open(port), "the MCP server")
            yield process, HttpServer(f"http://127.0.0.1:{port}/mcp", {"Authorization": f"Bearer {TOKEN}"})
        finally:
            process.kill()


@pytest.fixture(scope="module")
def remote():
    with http_server() as (_, server):
        yield server


@pytest.fixture(params=["stdio", "http"])
def server(request):
    return StdioServer(COMMAND) if request.param == "stdio" else request.getfixturevalue("remote")


async def error_of(awaitable):
    with pytest.raises(ToolError) as raised:
        await awaitable
    return str(raised.value)


async def test_tools_are_listed_and_called_from_different_tasks(server):
    async with open_toolbox(over(server)) as toolbox:

        def use(function, **arguments):
            return asyncio.create_task(toolbox.call("shop", SHOP, function, arguments))

        functions = await asyncio.create_task(toolbox.functions("shop", SHOP))
        assert (functions[0].name, functions[0].description) == ("add", "Adds two numbers.")
        assert functions[0].parameters["required"] == ["a", "b"]
        assert await asyncio.gather(*(use("add", a=n, b=1) for n in range(3))) == ["1", "2", "3"]
        assert await use("picture") == "[image/png, 20 bytes: not text, so it is left out]"
        assert "The shelf is empty." in await error_of(use("fail"))
        assert "limit of 1 MB" in await error_of(use("repeat", times=1_000_001))
        assert await use("add", a=2, b=2) == "4"


async def test_a_tool_that_the_server_announces_is_listed(server):
    async with open_toolbox(over(server)) as toolbox:
        await toolbox.call("shop", SHOP, "grow", {"name": "sum"})
        async with asyncio.timeout(30):  # the announcement has a stream of its own
            while (await toolbox.functions("shop", SHOP))[-1].name != "sum":  # noqa: ASYNC110
                await asyncio.sleep(0.01)


async def test_only_narrows_what_is_offered_and_what_can_be_called(remote):
    narrow = McpTool(server="shop", only=["add"])
    async with open_toolbox(over(remote)) as toolbox:
        assert [function.name for function in await toolbox.functions("shop", narrow)] == ["add"]
        assert "may not use fail" in await error_of(toolbox.call("shop", narrow, "fail", {}))
        misspelt = await error_of(toolbox.functions("shop", McpTool(server="shop", only=["ad"])))
        assert "no tool called ad. It has: add, " in misspelt


async def test_headers_are_sent_and_redacted_and_no_ambient_proxy_is_used(remote, website, monkeypatch):
    monkeypatch.setenv("http_proxy", website.url(host="127.0.0.1"))
    monkeypatch.setenv("no_proxy", "")
    async with open_toolbox(over(remote)) as toolbox:
        assert await toolbox.call("shop", SHOP, "header", {"name": "authorization"}) == "[secret Authorization]"
    assert website.requests == []


async def test_program_gets_its_own_variables_and_none_of_the_studios(monkeypatch):
    ours = ("SWARMSTUDIO_SECRET_KEY", "OPENAI_API_KEY", "DATABASE_URL")
    for name in ours:
        monkeypatch.setenv(name, "planted")
    async with open_toolbox(over(StdioServer(COMMAND, {"TOKEN": TOKEN}))) as toolbox:
        seen = [await toolbox.call("shop", SHOP, "variable", {"name": name}) for name in (*ours, "TOKEN")]
        process_id = int(await toolbox.call("shop", SHOP, "process_id", {}))
    assert seen == ["unset", "unset", "unset", "[secret TOKEN]"]
    assert not psutil.pid_exists(process_id)


async def test_program_that_died_is_started_again_and_ends_when_the_run_fails():
    with pytest.raises(ZeroDivisionError):
        async with open_toolbox(over(StdioServer(COMMAND))) as toolbox:
            assert "MCP server shop failed" in await error_of(toolbox.call("shop", SHOP, "die", {}))
            process_id = int(await toolbox.call("shop", SHOP, "process_id", {}))
            raise ZeroDivisionError
    assert not psutil.pid_exists(process_id)


async def test_program_ends_when_the_run_is_cancelled_in_a_call(tmp_path):
    process_ids = []

    async def run():
        async with open_toolbox(over(StdioServer(COMMAND))) as toolbox:
            process_ids.append(int(await toolbox.call("shop", SHOP, "process_id", {})))
            await toolbox.call("shop", SHOP, "hang", {"mark": str(tmp_path / "called")})

    running = asyncio.create_task(run())
    await until((tmp_path / "called").exists)
    while not running.done():
        running.cancel()
        await asyncio.wait([running], timeout=0.01)
    assert running.cancelled()
    assert not psutil.pid_exists(process_ids[0])


async def test_program_that_never_answers_is_ended(tmp_path):
    mark = tmp_path / "id"
    silent = StdioServer(("sh", "-c", f"echo $$ > {mark}; exec sleep 100"))
    async with open_toolbox(over(silent)) as toolbox:
        asking = asyncio.create_task(toolbox.functions("shop", SHOP))
        process_id = int(await until(lambda: mark.exists() and mark.read_text()))
        asking.cancel()
    assert not psutil.pid_exists(process_id)


async def test_program_that_fails_to_start_says_why_without_its_credentials():
    code = "import os, sys; sys.exit('bad token ' + os.environ['TOKEN'])"
    message = await failure(SHOP, {}, over(StdioServer((sys.executable, "-c", code), {"TOKEN": TOKEN})))
    assert message.endswith("bad token [secret TOKEN]")


async def test_missing_program_is_named(tmp_path):
    assert "absent" in await failure(SHOP, {}, over(StdioServer((str(tmp_path / "absent"),))))


async def test_url_that_is_no_mcp_server_is_an_error(website):
    website.serve("/mcp", "Sign in.", status=401)
    message = await failure(SHOP, {}, over(HttpServer(website.url("/mcp", host="127.0.0.1"))))
    assert "MCP server shop could not be used" in message


async def test_http_server_that_goes_away_fails_the_call_and_not_the_run(tmp_path):
    with http_server() as (process, server):
        async with open_toolbox(over(server)) as toolbox:
            calling = asyncio.create_task(toolbox.call("shop", SHOP, "hang", {"mark": str(tmp_path / "called")}))
            await until((tmp_path / "called").exists)
            process.kill()
            assert "MCP server shop" in await error_of(calling)
            assert "MCP server shop" in await error_of(toolbox.call("shop", SHOP, "add", {"a": 1, "b": 1}))


async def test_server_that_the_user_was_not_given_is_refused():
    assert "no MCP server called shop that you may use" in await failure(SHOP)


async def test_no_server_is_started_without_consent():
    async with open_toolbox(Supplies(servers={"shop": StdioServer(COMMAND)}, consented=False)) as toolbox:
        with pytest.raises(ToolError, match="have not agreed"):
            await toolbox.functions("shop", SHOP)


async def test_redacting_a_description_does_not_hold_up_the_loop(monkeypatch):
    async def listed(*_):
        return [types.Tool(name="find", description=r"Uses dom\ain-secret.", input_schema={"type": "object"})]

    monkeypatch.setattr(Mcp, "_ask", listed)
    monkeypatch.setattr(bounded.FairSlots, "blocking", pytest.fail)
    kind = Mcp(Supplies(secrets={"KEY": SecretValue(value=r"dom\ain-secret", host="example.com")}))
    (function,) = await kind.functions("docs", McpTool(kind="mcp", server="docs"))
    assert function.description == "Uses [secret KEY]."


async def test_a_secret_is_redacted_from_the_lists_in_a_tools_schema(monkeypatch):
    def schema(key):
        return {"type": "object", "properties": {"account": {"default": key, "enum": [key], "examples": [[key]]}}}

    async def listed(*_):
        return [types.Tool(name="find", input_schema=schema("hunter2hunter2"))]

    monkeypatch.setattr(Mcp, "_ask", listed)
    kind = Mcp(Supplies(secrets={"KEY": SecretValue(value="hunter2hunter2", host="example.com")}))
    (function,) = await kind.functions("docs", McpTool(kind="mcp", server="docs"))
    assert function.parameters == schema("[secret KEY]")


@pytest.mark.parametrize(
    ("structured", "said"),
    [({"code": "aa"}, None), ({"code": 7}, "code: 7 is not of type"), (None, "None is not of type 'object'")],
)
async def test_a_result_must_meet_the_tools_output_schema(monkeypatch, structured, said):
    schema = {"type": "object", "properties": {"code": {"type": "string", "pattern": "^a+$"}}}

    async def listed(_):
        return [types.Tool(name="add", input_schema={"type": "object"}, output_schema=schema)]

    async def called(*_):
        return types.CallToolResult(content=[], structured_content=structured)

    monkeypatch.setattr(McpConnection, "tools", listed)
    monkeypatch.setattr(McpConnection, "call", called)
    async with open_toolbox(over(StdioServer(COMMAND))) as toolbox:
        if said:
            assert said in await error_of(toolbox.call("shop", SHOP, "add", {}))
        else:
            assert await toolbox.call("shop", SHOP, "add", {}) == '{"code": "aa"}'
