"""The official MCP client, against a real studio."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx
import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from designer.actions import create_team
from runs.api.mcp import calls, tools
from runs.models import Run
from swarmstudio.engine import events as ev
from tests.support.model_server import Fail, Gate, Say, call, handoff
from tests.support.waiting import wait_for

DESK = {
    "name": "Airline desk",
    "slug": "airline-desk",
    "description": "Changes seats.",
    "inputs": {"customer": "Who asks", "plan": {"ask": "Their plan", "default": "basic"}},
    "nodes": {
        "front": {"prompt": "Greet {customer}.", "tools": ["ask_user", "refund"]},
        "seats": {"prompt": "Seats."},
        "pay": {"prompt": "Pay."},
    },
    "edges": [{"from": "front", "to": "seats"}, {"from": "seats", "to": "pay"}],
    "tools": {"refund": {"kind": "fixed", "reply": "Done.", "approval": True}},
}
SOLO = {"name": "Ask a café", "inputs": {"task": "A clash"}, "nodes": {"solo": {"prompt": "Answer."}}}
ASK = {"task": "A window seat.", "customer": "Ada"}


@asynccontextmanager
async def connected(url, token, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_lists_calls_follows_answers_and_stops_teams(mode, studio, owner, stranger, staff, model_server):
    model_server.connect(default=True)
    desk, solo = create_team(owner, DESK, publish=True), create_team(owner, SOLO, publish=True)
    create_team(owner, SOLO | {"name": "Unpublished"})
    hidden = create_team(stranger, SOLO | {"slug": "theirs"}, publish=True)
    last_turn, silence, token = Gate(), Gate(), studio.token(owner)
    model_server.script(
        *(Say(handoff("seats")), Say(handoff("pay")), Say("12A is yours.", gate=last_turn)),
        *(Say(call("ask_user", question="Which flight?")), Say(handoff("seats")), "Moved."),
        *(Say(call("refund")), Fail(400, "no such model"), Say("Never said.", gate=silence)),
    )
    told = []

    async def tell(progress, total, message):
        told.append((progress, message))
        if len(told) == 2:  # so progress came while the run was under way
            last_turn.release()

    async def use(client):
        listed = (await client.list_tools()).tools
        assert [tool.name for tool in listed] == ["airline-desk", f"ask-a-cafe_{solo.id.hex[:12]}"]
        assert (listed[0].description, listed[0].input_schema["required"]) == ("Changes seats.", ["task", "customer"])
        assert listed[1].input_schema["required"] == ["task", "input_task"]

        done = await client.call_tool("airline-desk", ASK, progress_callback=tell)
        assert (done.is_error, done.content[0].text) == (False, "12A is yours.")
        assert done.structured_content["node_history"] == ["front", "seats", "pay"]
        assert told == [(1, "front handed off to seats"), (2, "seats handed off to pay")]

        asked = await client.call_tool("airline-desk", ASK)
        assert "The team asks: Which flight?" in asked.content[0].text
        answer = ASK | {"task": "CA123", "thread": asked.structured_content["thread"]}
        moved = (await client.call_tool("airline-desk", answer)).structured_content
        assert (moved["output"], moved["run"]) == ("Moved.", asked.structured_content["run"])

        held = await client.call_tool("airline-desk", ASK)
        approval = ASK | {"task": "Yes, approved.", "thread": held.structured_content["thread"]}
        results = [held, *[await client.call_tool("airline-desk", each) for each in (approval, ASK, {"task": "Hi"})]]
        results.append(await client.call_tool("airline-desk", ASK | {"custmer": "Ada"}))
        causes = ["waits for a person", "unfinished run", "no such model", "needs a value", "no parameter custmer"]
        for result, cause in zip(results, causes, strict=True):
            assert result.is_error and cause in result.content[0].text
        for name in ("theirs", f"any_{hidden.id.hex[:12]}", ""):
            with pytest.raises(MCPError, match="no published team"):
                await client.call_tool(name, {"task": "Hi", "input_task": "x"})

        abandoned = asyncio.create_task(client.call_tool("airline-desk", ASK))
        await asyncio.to_thread(silence.wait_for_caller)
        abandoned.cancel()

    async def session():
        async with connected(f"{studio.url}/mcp", token, mode) as client:
            await use(client)

    asyncio.run(session())
    wait_for(lambda: Run.objects.latest("created").status == "cancelled", "the abandoned run to stop")
    assert set(Run.objects.values_list("team", "source", "for_team")) == {(desk.id, "mcp", False)}
    assert 'reason="answered",status="completed"} 2.0' in studio.api(staff).get("/metrics").text
    assert "Traceback" not in studio.output


def test_a_team_token_or_a_choice_narrows_the_tools_and_others_are_turned_away(studio, owner, model_server):
    model_server.connect(default=True)
    model_server.script("Hello.")
    desk, api = create_team(owner, DESK, publish=True), studio.api(owner)
    create_team(owner, SOLO, publish=True)
    team_token = api.post(f"/api/v1/teams/{desk.id}/tokens", json={"name": "Editor"}).json()["token"]

    async def session(path, token, calling):
        async with connected(studio.url + path, token) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["airline-desk"]
            if calling:
                assert (await client.call_tool("airline-desk", ASK)).content[0].text == "Hello."

    asyncio.run(session("/mcp?team=airline-desk", studio.token(owner), calling=False))
    asyncio.run(session("/mcp", team_token, calling=True))
    assert Run.objects.get().for_team
    assert httpx.post(f"{studio.url}/mcp", json={}, trust_env=False).headers["WWW-Authenticate"] == "Bearer"
    assert api.post("/mcp", json={}, headers={"Origin": "https://example.org"}).status_code == 403
    broken = api.post("/mcp", content="{", headers={"Content-Type": "application/json"})
    assert (broken.status_code, broken.json()["error"]["code"]) == (400, -32700)


def test_delegations_and_flow_edges_are_progress_too():
    moves = [
        ev.Delegated.model_construct(source="boss", to="aide"),
        ev.Flowed.model_construct(source="draft", to=["edit", "check"]),
        ev.Flowed.model_construct(source="edit", to=[]),
    ]
    assert list(map(calls.sentence_for, moves)) == ["boss asked aide", "draft passed its reply to edit, check", None]


def test_a_long_list_comes_in_pages(owner, monkeypatch):
    monkeypatch.setattr(tools, "PAGE", 2)
    for number in range(3):
        create_team(owner, SOLO | {"slug": f"team-{number}"}, publish=True)
    first = tools.listing(tools.offered(owner, []), None)
    second = tools.listing(tools.offered(owner, []), first.next_cursor)
    assert ([tool.name for tool in first.tools + second.tools], second.next_cursor) == (
        ["team-0", "team-1", "team-2"],
        None,
    )


@pytest.mark.slow
def test_a_web_server_loads_no_library_of_mcp_metrics_or_sign_on_until_it_is_used():
    code = "import sys, swarmstudio.asgi, swarmstudio.urls; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "runs.api.mcp.views" in loaded
    assert {"mcp", "starlette", "prometheus_client", "authlib"}.isdisjoint(loaded)
