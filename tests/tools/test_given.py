"""Every kind of tool gets what the run gives it, whatever the model sends."""

from dataclasses import replace

import pytest

from swarmstudio.tools.supplies import StdioServer
from swarmstudio.tools.toolbox import open_toolbox
from tests.engine.script import call, play, say, team
from tests.support.mcp_server import COMMAND
from tests.tools.calling import SUPPLIES, taking


@pytest.mark.slow
async def test_given_arguments_reach_every_kind_of_tool(website):
    given = {"given": {"a": "{input.id}"}}
    tools = {
        "fixed": {"kind": "fixed", "reply": "{a}/{q}", "parameters": taking("q"), **given},
        "code": {"kind": "python", "code": "a + q", "parameters": taking("q"), **given},
        "web": {"kind": "http", "url": website.url("/{a}/{q}"), "parameters": taking("q"), **given},
        "shop": {"kind": "mcp", "server": "shop", "only": ["add", "repeat"], **given},
    }
    calls = [call(name, a="6", q="x") for name in ("fixed", "code", "web")]
    calls += [call("add", a=6, b=2), call("repeat", times=1)]
    async with open_toolbox(replace(SUPPLIES, servers={"shop": StdioServer(COMMAND)})) as toolbox:
        document = team({"agent": {"tools": list(tools)}}, tools=tools, inputs={"id": ""})
        run = await play(document, [say("", *calls), say("Done.")], toolbox=toolbox, inputs={"id": "40"})

    results = {event.tool: event.result for event in run.of("tool_finished")}
    assert [results[name] for name in ("fixed", "code", "add", "repeat")] == ["40/x", "40x", "42", "x"]
    assert website.requests[-1].target == "/40/x"
    assert all("a" not in offer.parameters["properties"] for offer in run.model.prompts[0].offers)
    assert run.of("tool_started")[-1].arguments == {"times": 1}
