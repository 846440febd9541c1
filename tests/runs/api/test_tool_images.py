"""An image that a tool returns is shown to whoever is shown that result."""

import base64
import json

import pytest

from designer.toolshed.actions import allow_host
from runs.store import log
from swarmstudio.engine.ports import AssistantMessage, Image, Prompt, ToolCall, ToolMessage, UserMessage
from swarmstudio.engine.prompt import tool_images
from swarmstudio.engine.spec import Settings
from swarmstudio.providers import adaptations
from swarmstudio.providers.modes.arrange import arrange
from swarmstudio.providers.profiles import Profile
from tests.support.documents import image
from tests.support.model_server import Say, call, handoff

ENCODED = base64.b64encode(image()).decode()


@pytest.fixture
def team(website, owner):
    allow_host(f"127.0.0.1:{website.port}")
    website.serve("/chart", image(), Content_Type="image/png")
    return {
        "name": "Charts",
        "handoffs": "any",
        "nodes": {"a": {"prompt": "You are a.", "tools": ["chart"]}, "b": {"prompt": "You are b."}},
        "tools": {"chart": {"kind": "http", "url": website.url("/chart", "127.0.0.1"), "description": "A chart."}},
    }


def shown(model_server):
    return [json.dumps(request.body).count(ENCODED) for request in model_server.requests]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "azure", "ollama"])
def test_its_caller_sees_it_and_so_does_the_next_agent(run_now, owner, model_server, team, provider):
    model_server.script(Say(call("chart")), Say(handoff("b")), "It is red.")
    run = run_now(owner, team, model=model_server.connect(provider=provider))
    assert (run.output, shown(model_server)) == ("It is red.", [0, 1, 1]), run.message
    assert run.node_history == ["a", "b"]
    assert ENCODED not in "".join(log.lines(run.id))


def test_an_agent_that_does_not_see_the_caller_does_not_see_it(run_now, owner, model_server, team):
    team["nodes"]["b"]["sees"] = []
    model_server.script(Say(call("chart")), Say(handoff("b")), "Done.")
    run = run_now(owner, team, model=model_server.connect())
    assert (run.node_history, shown(model_server)) == (["a", "b"], [0, 1, 0])


def test_only_the_latest_are_shown(run_now, owner, model_server, team, website, monkeypatch):
    monkeypatch.setattr(tool_images, "MOST", 1)
    charts = iter([image(), image(colour="blue")])
    website.serve("/chart", lambda _: next(charts), Content_Type="image/png")
    model_server.script(Say(call("chart")), Say(call("chart")), "Done.")
    run_now(owner, team, model=model_server.connect())
    assert (shown(model_server), json.dumps(model_server.requests[2].body).count(";base64,")) == ([0, 1, 0], 1)


def test_a_model_that_takes_no_images_is_told_and_the_run_shows_it(run_now, owner, model_server, team):
    model_server.vision = False
    model_server.script(Say(call("chart")), "I cannot see it.")
    run = run_now(owner, team, model=model_server.connect(provider="ollama"))
    last = model_server.requests[1].body["messages"][-1]
    assert (shown(model_server), last["role"], "You cannot see" in last["content"]) == ([0, 0], "tool", True)
    assert [notice.kind for notice in log.select(run.id, type="notice")] == ["request_changed"]


@pytest.mark.parametrize(
    ("refused", "roles"),
    [
        ([], [ToolMessage, AssistantMessage, UserMessage]),
        ([adaptations.TOOLS], [UserMessage]),
    ],
)
def test_roles_take_the_turns_that_a_strict_server_wants(refused, roles):
    images = (Image("1", "a.png", "image/png", ENCODED),)
    asked = [UserMessage("Look."), AssistantMessage("", (ToolCall("c", "chart", "{}"),))]
    messages = [*asked, ToolMessage("c", "chart", "Kept."), UserMessage("Here.", images)]
    prompt = Prompt(system="", messages=messages, offers=(), settings=Settings())
    arranged = arrange(prompt, "c", "m", Profile(), frozenset(refused)).chat.messages
    assert (list(map(type, arranged[2:])), arranged[-1].images) == (roles, images)
