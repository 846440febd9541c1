"""What hosted MCP servers do: give data beside their text, forget sessions, and change their tools."""

import asyncio

import pytest

from swarmstudio.engine.spec import McpTool
from swarmstudio.tools.supplies import HttpServer, Supplies
from swarmstudio.tools.toolbox import open_toolbox
from tests.engine.script import call, play, say, team
from tests.support.hosted_mcp import HostedMcp
from tests.tools.calling import failure

SHOP = McpTool(server="shop")


@pytest.fixture
def hosted():
    with HostedMcp(needs_sign_in=False).running() as server:
        yield server


def over(hosted):
    return Supplies(servers={"shop": HttpServer(hosted.url)})


def texts(*parts, **more):
    return {"content": [{"type": "text", "text": part} for part in parts], **more}


async def test_results_hold_all_that_a_person_would_see_and_nothing_twice(hosted):
    file = {"type": "resource", "resource": {"uri": "file:///a.pdf", "mimeType": "application/pdf", "blob": "JVBERg=="}}
    expected = {
        'One row.\n{"rows": ["茶"]}': texts("One row.", structuredContent={"rows": ["茶"]}),
        '{"rows":["茶"]}': texts('{"rows":["\\u8336"]}', structuredContent={"rows": ["茶"]}),
        "a\nb": texts("a", "b", structuredContent={"result": ["a", "b"]}),
        '{"result": []}': texts(structuredContent={"result": []}),
        "[application/pdf, 4 bytes: not text, so it is left out]": {"content": [file]},
    }
    async with open_toolbox(over(hosted)) as toolbox:
        for text, hosted.results["whoami"] in expected.items():
            assert await toolbox.call("shop", SHOP, "whoami", {}) == text


async def test_calls_go_on_in_a_new_session_and_each_runs_once(hosted):
    hosted.results["whoami"] = texts("Me.")
    async with open_toolbox(over(hosted)) as toolbox:
        await toolbox.functions("shop", SHOP)
        hosted.sessions.clear()
        results = await asyncio.gather(*(toolbox.call("shop", SHOP, "whoami", {}) for _ in range(3)))
    assert (results, len(hosted.calls), len(hosted.sessions)) == (["Me."] * 3, 3, 1)


async def test_a_tool_that_the_server_adds_is_offered_in_the_agents_next_call(hosted):
    hosted.results = {"unlock": texts("Open.")}
    document = team({"a": {"tools": ["shop"]}}, tools={"shop": {"kind": "mcp", "server": "shop"}})
    async with open_toolbox(over(hosted)) as toolbox:
        await play(document, [say("", call("unlock")), say("", call("unlocked")), say("Done.")], toolbox=toolbox)
    assert hosted.calls == ["unlock", "unlocked"]


async def test_a_server_that_wants_a_sign_in_says_where_to_give_it(hosted):
    hosted.needs_sign_in = True
    assert "an admin can press Connect" in await failure(SHOP, {}, over(hosted))
