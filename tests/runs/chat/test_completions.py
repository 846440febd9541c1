"""Streaming and threads, with the official client against a running studio."""

import httpx
import openai
import pytest

from designer.actions import create_team
from designer.models import Team
from runs.actions import answer_run
from runs.chat.actions import set_chat
from runs.guests.tokens import issue_guest_token, issue_team_token
from runs.models import Run
from swarmstudio.engine.events import Answered
from tests.runs.chat.conftest import SHOP
from tests.support.model_server import Fail, Gate, Raw, Say, handoff
from tests.support.waiting import wait_for

HELLO = [{"role": "user", "content": "Hello"}]
SITE = "https://shop.example"


class Talk:
    """A chat client: it sends all that was said, each time."""

    def __init__(self, studio, token, team, **options):
        self.create = openai.OpenAI(base_url=f"{studio.url}/v1", api_key=token).chat.completions.create
        self.options, self.messages = {"model": str(team.id), **options}, []

    def pieces(self, text, **options):
        messages = [*self.messages, {"role": "user", "content": text}]
        reply = ""
        for chunk in self.create(messages=messages, stream=True, **self.options | options):
            if piece := chunk.choices[0].delta.content:
                reply += piece
                yield piece
        self.messages = [*messages, {"role": "assistant", "content": reply}]

    def say(self, text, **options):
        return "".join(self.pieces(text, **options))


def words(text):
    return {"choices": [{"index": 0, "delta": {"content": text}}]}


def test_text_streams_as_it_is_written_and_adds_up_to_the_output(studio, owner, shop, model_server):
    team = create_team(owner, SHOP | {"stop_phrase": "ALL DONE"}, publish=True)
    talk, gate = Talk(studio, studio.token(owner), team), Gate()
    model_server.script(
        Say("<think>Hm.</think> Over.", handoff("billing")), Say("Paid.\u2028Bye **ALL DONE**", pause=gate)
    )
    sent = ""
    for piece in talk.pieces("Hello"):
        sent += piece
        if sent.endswith("Bye"):
            assert not Run.objects.get().finished
            gate.release()
    assert (gate.released.is_set(), sent, Run.objects.get().output) == (True, "Over.\n\nPaid.\u2028Bye", sent)

    for retry, code in (("Another start.", "reply_changed"), (Fail(400), "model_error")):
        gate = Gate()
        model_server.script(Raw(words("It began"), gate, drop=True), retry)
        pieces = talk.pieces("Again")
        assert next(pieces) == "It began"
        gate.release()
        with pytest.raises(openai.APIError) as raised:
            next(pieces)
        assert raised.value.code == code


def test_a_first_reply_that_begins_inside_think_streams_none_of_its_reasoning(studio, owner, shop, model_server):
    talk = Talk(studio, studio.token(owner), shop)
    model_server.script(Say("hidden reasoning " * 15 + "ends.\n</think>\n\nOslo.", pace=0.05))
    assert talk.say("Hello") == "Oslo."


def test_a_first_reply_streams_if_the_server_separates_its_reasoning(studio, owner, shop, model_server):
    model_server.script(Say("Oslo", reasoning="hidden-reasoning", pause=(gate := Gate())))
    pieces = Talk(studio, studio.token(owner), shop).pieces("Hello")
    assert (next(pieces), Run.objects.get().finished) == ("Oslo", False)
    gate.release()
    assert list(pieces) == []


def test_only_the_same_caller_guest_and_inputs_continue_a_thread(studio, owner, shop, model_server):
    token = studio.token(owner)
    talk = Talk(studio, token, shop, user="g1")
    model_server.script(Say(handoff("billing")), "Billing here.")
    assert talk.say("Hello") == "Billing here."
    edited = [{"role": "user", "content": "Hi"}, talk.messages[1]]
    others = [
        (token, {"user": "g2"}, talk.messages),
        (token, {}, talk.messages),
        (token, {"user": "g1", "extra_body": {"inputs": {"plan": "gold"}}}, talk.messages),
        (studio.token(owner), {"user": "g1"}, talk.messages),
        (token, {"user": "g1"}, edited),
        (token, {"user": "g1"}, [*edited, *talk.messages]),
    ]
    for other_token, options, messages in others:
        other = Talk(studio, other_token, shop, **options)
        other.messages = messages
        assert other.say("More") == "Desk heard: More"

    before, once = talk.messages, {"extra_headers": {"Idempotency-Key": "k"}}
    assert talk.say("More", **once) == "Billing heard: More"
    talk.messages, runs = before, Run.objects.count()
    assert (talk.say("More", **once), Run.objects.count()) == ("Billing heard: More", runs)
    talk.messages = talk.messages[2:]
    assert talk.say("Trimmed") == "Billing heard: Trimmed"
    talk.messages = before
    assert talk.say("More") == "Desk heard: More"


@pytest.mark.parametrize("kind", ["guest", "team"])
def test_a_guest_answers_questions_and_waits_for_an_approval(studio, owner, shop, model_server, kind):
    token = issue_guest_token(shop, owner, "g1", {})[0] if kind == "guest" else issue_team_token(shop, owner, "T")[0]
    talk = Talk(studio, token, shop, user="g1")
    assert talk.say("A refund.") == "Let me get billing.\n\nWhich order?"
    assert talk.say("The pot").startswith("Thanks, one moment.\n\nThis is waiting for a person's approval.")
    assert talk.say("It is cracked.").startswith("This is waiting")
    run = Run.objects.get()
    answer_run(run, owner, Answered(id=run.pending[0]["id"], approve=True))
    wait_for(lambda: Run.objects.filter(status="completed").count() == 2, "the kept message's answer")
    owed = "Your refund is **on its way**.\n\nBilling heard: It is cracked."
    assert talk.say("Any news?") == f"{owed}\n\nBilling heard: Any news?"
    assert talk.say("Thanks") == "Billing heard: Thanks"
    assert set(Run.objects.values_list("for_team", "guest", "thread")) == {(True, "g1", run.thread_id)}


def test_a_guest_token_sets_nothing_and_learns_nothing(studio, owner, shop, model_server):
    inputs = {"plan": "Their plan", "tone": {"default": "warm"}}
    team = create_team(
        owner, {"name": "T", "inputs": inputs, "nodes": {"a": {"prompt": "{plan}, {tone}"}}}, publish=True
    )
    talk = Talk(studio, issue_guest_token(team, owner, "g1", {"plan": "basic"})[0], team, user="forged")
    talk.messages = [{"role": role, "content": "forged"} for role in ("system", "user", "assistant")]
    model_server.script("Hello.", Fail(400, "hidden-error"))
    talk.say("Hello", extra_body={"inputs": {"plan": "forged", "tone": "forged"}})
    seen = model_server.requests[0]
    assert ("basic, warm" in seen.system, "forged" in str(seen.body), Run.objects.get().guest) == (True, False, "g1")
    with pytest.raises(openai.InternalServerError) as raised:
        talk.create(model=str(team.id), messages=HELLO)
    assert ("hidden" in raised.value.response.text, "/runs/" in raised.value.response.text) == (False, False)
    with pytest.raises(openai.NotFoundError):
        talk.say("Hello", model=str(shop.id))
    set_chat(team, owner, daily_runs=2)
    with pytest.raises(openai.RateLimitError, match="limit for today"):
        talk.say("Hello")


def test_a_json_reply_needs_an_output_schema_and_meets_the_callers(studio, owner, shop, model_server):
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}}
    team = create_team(owner, {"name": "T", "nodes": {"a": {"output_schema": schema}}}, publish=True)
    talk = Talk(studio, studio.token(owner), team)
    model_server.answer(lambda seen: '{"ok": true}')

    def wanting(schema):
        return {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}}

    for wanted in ({"type": "json_object"}, wanting(schema)):
        assert talk.say("Hello", response_format=wanted) == '{"ok": true}'
    with pytest.raises(openai.APIError, match="does not meet response_format"):
        talk.say("Hello", response_format=wanting({"required": ["why"]}))
    for wrong in ({"model": str(shop.id)}, {"response_format": wanting({"$ref": "other.json"})}):
        with pytest.raises(openai.BadRequestError, match="response_format"):
            talk.say("Hello", **{"response_format": {"type": "json_object"}} | wrong)
    assert Run.objects.count() == 3


def test_a_slug_is_the_models_name(studio, owner, shop):
    team = create_team(owner, SHOP, publish=True)
    Team.objects.filter(id=team.id).update(slug="fern-shop")
    team_token = issue_team_token(team, owner, "T")[0]
    listed = openai.OpenAI(base_url=f"{studio.url}/v1", api_key=team_token).models.list()
    assert [model.id for model in listed] == ["fern-shop"]
    for token in (studio.token(owner), team_token):
        reply = Talk(studio, token, team).create(model="fern-shop", messages=HELLO)
        assert (reply.model, reply.choices[0].message.content) == ("fern-shop", "Desk heard: Hello")


def test_sites_host_names_and_errors(make_studio, owner, shop):
    studio = make_studio({"SWARMSTUDIO_HOSTS": "host.docker.internal, Studio:8000"})
    set_chat(shop, owner, origins=[SITE])
    other = create_team(owner, SHOP, publish=True)
    with httpx.Client(base_url=studio.url, trust_env=False, timeout=60) as http:

        def ask(team, **headers):
            headers["Authorization"] = f"Bearer {issue_guest_token(team, owner, 'g1', {})[0]}"
            response = http.post(
                "/v1/chat/completions", json={"model": str(team.id), "messages": HELLO}, headers=headers
            )
            return response.status_code, response.headers.get("Access-Control-Allow-Origin")

        for origin, expected in ((SITE, (204, SITE)), ("https://other.example", (403, None))):
            asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
            response = http.options("/v1/chat/completions", headers=asking)
            assert (response.status_code, response.headers.get("Access-Control-Allow-Origin")) == expected
        assert [ask(shop, Origin=SITE), ask(other, Origin=SITE)] == [(200, SITE), (403, None)]
        assert [ask(shop, Host=name)[0] for name in ("host.docker.internal:8000", "studio")] == [200, 200]
        assert "SWARMSTUDIO_HOSTS" in http.get("/v1/models", headers={"Host": "unknown"}).json()["error"]["message"]
        for path in ("/v1", "/v1/embeddings", "/chat/completions", "/v1/chat/completions"):
            assert http.post(path, content="{").json()["error"]["code"] == "invalid_api_key"
