"""The official client against a running studio."""

import json
from contextlib import closing
from http.client import HTTPConnection

import openai
import pytest

from designer.actions import create_team
from runs.models import Run
from swarmstudio.engine import teamfile
from tests.runs.api.conftest import ASKING, TEAM
from tests.support.model_server import Fail, Gate, Say, handoff
from tests.support.waiting import wait_for

HELLO = [{"role": "user", "content": "Hello"}]
AGAIN = [{"role": "user", "content": "Hello again"}]


@pytest.fixture
def client(studio, owner):
    with openai.OpenAI(base_url=f"{studio.url}/v1", api_key=studio.token(owner)) as made:
        yield made


@pytest.fixture
def team(owner, model_server):
    return str(create_team(owner, teamfile.load(TEAM) | {"model": model_server.connect()}, publish=True).id)


def test_a_team_answers_as_a_model(client, team, model_server, owner):
    create_team(owner, teamfile.load(TEAM))
    assert [model.id for model in client.models.list()] == [team] == [client.models.retrieve(team).id]

    model_server.script(Say("Over.", handoff("b")), "Oslo.")
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "I live in Norway."},
        {"role": "assistant", "content": "Noted."},
        {"role": "user", "content": [{"type": "text", "text": "The capital?"}]},
    ]
    raw = client.chat.completions.with_raw_response.create(model=team, messages=messages, temperature=0)
    reply, run = raw.parse(), Run.objects.get(id=raw.headers["X-Run-Id"])
    assert (reply.choices[0].message.content, run.task, run.node_history) == ("Oslo.", "The capital?", ["a", "b"])
    assert reply.usage.total_tokens == run.input_tokens + run.output_tokens > 0
    assert all(text in str(model_server.requests[1].body) for text in ("Be brief.", "Norway", "Noted."))

    model_server.script("Streamed.")
    options = {"stream": True, "stream_options": {"include_usage": True}}
    *chunks, last = client.chat.completions.create(model=team, messages=HELLO, **options)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "Streamed."
    assert (chunks[-1].choices[0].finish_reason, last.usage.completion_tokens > 0) == ("stop", True)

    model_server.script(*[Say("It began", finish="length")] * 2)
    assert client.chat.completions.create(model=team, messages=HELLO).choices[0].finish_reason == "length"
    *_, last = client.chat.completions.create(model=team, messages=AGAIN, stream=True)
    assert last.choices[0].finish_reason == "length"


def test_no_answer_is_an_error_with_the_runs_address_and_is_not_retried(client, team, model_server, owner, studio):
    model_server.answer(lambda request: Fail(401, "Bad key."))
    asking = str(create_team(owner, teamfile.load(ASKING), publish=True).id)
    for model, code in ((team, "model_error"), (asking, "waiting")):
        for stream in (False, True):
            before = Run.objects.count()
            with pytest.raises(openai.APIError) as raised:
                list(client.chat.completions.create(model=model, messages=HELLO, stream=stream))
            assert (raised.value.code, Run.objects.count()) == (code, before + 1)
            assert f"{studio.url}/runs/{Run.objects.first().id}/" in raised.value.message


def test_requests_that_cannot_be_met(client, team):
    picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]}]
    for wrong in ({"n": 2}, {"messages": picture}, {"messages": [{"role": "assistant", "content": "Hi"}]}):
        with pytest.raises(openai.BadRequestError):
            client.chat.completions.create(**{"model": team, "messages": HELLO} | wrong)
    with pytest.raises(openai.NotFoundError, match="no such model"):
        client.chat.completions.create(model="gpt", messages=HELLO)
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()
    assert not Run.objects.exists()


def test_a_client_that_hangs_up_stops_its_run(studio, owner, team, model_server):
    model_server.answer(lambda request: Say("Too late.", gate=Gate()))
    body = {"model": team, "messages": HELLO}
    with studio.api(owner) as api:
        with api.stream("POST", "/v1/chat/completions", json=body | {"stream": True}) as response:
            assert ": keep-alive" in response.iter_lines()
        with closing(HTTPConnection("127.0.0.1", studio.port)) as impatient:
            impatient.request("POST", "/v1/chat/completions", json.dumps(body | {"messages": AGAIN}), dict(api.headers))
            wait_for(lambda: any("Hello again" in seen.text for seen in model_server.requests), "the second run's call")
            impatient.sock.setblocking(False)
            with pytest.raises(BlockingIOError):
                impatient.sock.recv(1)
    wait_for(lambda: [run.status for run in Run.objects.all()] == ["cancelled"] * 2, "both runs to stop")


def test_the_user_or_safety_identifier_is_the_runs_guest(client, team, model_server):
    model_server.answer(lambda seen: "Hello.")
    client.chat.completions.create(model=team, messages=HELLO, user="a")
    client.chat.completions.create(model=team, messages=HELLO, extra_body={"safety_identifier": "b"})
    assert set(Run.objects.values_list("guest", "thread__guest")) == {("a", "a"), ("b", "b")}
    with pytest.raises(openai.BadRequestError, match="at most 200 characters"):
        client.chat.completions.create(model=team, messages=HELLO, user="a" * 201)
