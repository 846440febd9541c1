"""Where keys go, and how calls share a client."""

import asyncio

import pytest

from swarmstudio.engine.ports import Prompt, UserMessage
from swarmstudio.providers import build
from swarmstudio.providers.transport import sdk
from tests.engine.script import play, team
from tests.providers.conftest import only
from tests.support.model_server import Fail, Gate, ModelServer, Say, handoff

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def elsewhere():
    server = ModelServer()
    yield server
    server.close()


@pytest.mark.parametrize("provider", ["openai", "ollama", "azure", "anthropic"])
@pytest.mark.parametrize("key", ["", KEY])
async def test_nothing_from_the_environment_is_sent_or_obeyed(
    talk, model_server, elsewhere, monkeypatch, provider, key
):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OLLAMA_API_KEY"):
        monkeypatch.setenv(name, "ambient")
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"):
        monkeypatch.setenv(name, "ambient")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Gateway: ambient\nAuthorization: Bearer ambient")
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST", "http_proxy"):
        monkeypatch.setenv(name, elsewhere.root)
    monkeypatch.setenv("no_proxy", "")

    run = await talk("Done.", key=key)

    seen = model_server.requests + model_server.lookups
    assert run.summary.output == "Done."
    header, value = ("x-api-key", key) if provider == "anthropic" else ("authorization", f"Bearer {key}")
    assert {request.headers.get(header) for request in seen} == {value if key else None}
    assert "ambient" not in str([request.headers for request in seen])
    assert elsewhere.requests + elsewhere.lookups == []


async def test_a_redirect_is_reported_and_not_followed(talk, elsewhere):
    run = await talk(Fail(307, headers={"Location": f"{elsewhere.url}/chat/completions"}), key=KEY)

    assert f"moved to {elsewhere.url}" in run.summary.message
    assert elsewhere.requests + elsewhere.lookups == []


@pytest.mark.parametrize("echo", [KEY, "sk-test-************cdef", "****cdef", f"{'x ' * 295}{KEY}"])
async def test_a_key_that_the_server_echoes_is_redacted(talk, echo):
    run = await talk(Fail(401, f"Bad: {echo}"), key=KEY)

    assert "[key]" in run.summary.message or echo.startswith("x")
    assert not any(part in "".join(run.lines) for part in ("sk-t", "cdef\\", "cdef.", KEY))


def test_a_setup_does_not_print_its_key(model_server):
    setup = model_server.setup(key=KEY)

    assert KEY not in f"{setup} {setup.endpoint}"


async def test_two_hundred_calls_are_at_the_server_at_once(model_server, provider):
    gate = Gate()
    model_server.answer(lambda seen: Say("Done.", gate=gate))
    model = build(model_server.setup(provider))
    request = await model.prepare(Prompt("Be brief.", [UserMessage("Hello.")]))

    calls = asyncio.gather(*(model.send(request, lambda *piece: None) for _ in range(200)))
    await asyncio.to_thread(model_server.wait_for_requests, 200)
    gate.release()

    assert {reply.text for reply in await calls} == {"Done."}


@only("openai")
async def test_runs_that_start_together_ask_for_metadata_once(talk, model_server):
    model_server.answer(lambda seen: "Done.")

    await asyncio.gather(*(talk() for _ in range(10)))

    assert len(model_server.lookups) == 1


async def test_a_runs_calls_share_one_connection(model_server, monkeypatch):
    monkeypatch.setattr(sdk, "_drops_connections", set())  # an earlier test's server may have had this port
    monkeypatch.setattr(sdk, "KEEP_SECONDS", 600)
    accepted, accept = [], model_server._http.process_request
    monkeypatch.setattr(model_server._http, "process_request", lambda *given: (accepted.append(1), accept(*given)))
    model_server.script(Say(handoff("b")), Say(handoff("c")), "Done.")

    run = await play(team("a b c", "a > b", "b > c"), None, model=build(model_server.setup()))

    assert (run.result, len(accepted)) == (("completed", "answered", "a b c"), 1)


async def test_a_server_that_drops_its_connection_after_each_reply_fails_no_call(model_server):
    model_server.keeps_connections = False
    model_server.script(Say(handoff("b")), Say(handoff("c")), "Done.")

    run = await play(team("a b c", "a > b", "b > c"), None, model=build(model_server.setup()))

    assert run.result == ("completed", "answered", "a b c")
    assert run.of("model_failed") == []
