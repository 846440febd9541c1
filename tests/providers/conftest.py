"""`await talk(...)` runs a team through the real engine and a real provider, against the scripted server."""

from dataclasses import replace

import pytest

from swarmstudio.engine.runner import retries
from swarmstudio.providers import build
from tests.engine.script import Played, team

LOOKUP = {
    "kind": "fixed",
    "description": "Looks up a city.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}, "days": {"type": "integer"}}},
    "reply": "Sunny in {city}.",
}
DESK = team(
    {"desk": {"prompt": "You are the desk.", "tools": ["lookup"]}, "flight": {}, "hotel": {}},
    "desk > flight",
    "desk > hotel",
    tools={"lookup": LOOKUP},
)


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(retries, "RETRY_DELAYS", (0,) * len(retries.RETRY_DELAYS))


@pytest.fixture(params=["openai", "ollama"])
def provider(request):
    return request.param


@pytest.fixture(params=["tools", "schema", "prompt"])
def mode(request, model_server):
    model_server.tools, model_server.schemas = request.param == "tools", request.param != "prompt"
    return request.param


@pytest.fixture
def talk(model_server, provider):
    async def run(*steps, document=DESK, task="The task.", settings=None, guest=None, **setup):
        model_server.script(*steps)
        document = document | {"settings": settings or {}}
        played = Played(document, None, task, guest=guest, model=build(model_server.setup(provider, **setup)))
        played.pieces = []
        played.world = replace(played.world, stream=lambda turn, seq, *piece: played.pieces.append(piece))
        return await played.drive()

    return run


def only(name):
    return pytest.mark.parametrize("provider", [name])


def streamed(run, channel="text"):
    return [piece for found, piece in run.pieces if found == channel]


def ran(run):
    return run.world.toolbox.calls


def failures(run):
    return [event.kind for event in run.of("model_failed")]
