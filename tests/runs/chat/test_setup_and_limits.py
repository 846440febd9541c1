"""Switching a chat on, who gets into it, and what it may spend."""

import json
from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync
from django.db import transaction
from django.db.models import F
from django.test import Client

from designer.actions import create_team
from designer.documents import actions as documents
from runs.access import Guest
from runs.actions import cancel_run, delete_run, fork_run, start_team_run
from runs.chat import budgets
from runs.chat.actions import set_chat
from runs.chat.models import RecentMessage, TeamChat, Thumb
from runs.guests.tokens import issue_guest_token
from runs.models import Run
from runs.worker.local import LocalWorker
from swarmstudio.engine.forks import Change
from tests.runs.api.conftest import Api, error
from tests.runs.chat.conftest import SHOP
from tests.support.runs import finish

pytestmark = pytest.mark.django_db(transaction=True)


@async_to_sync
async def read_stream(response):
    return b"".join([part async for part in response]).decode()


class Visitor:
    def __init__(self, chat, token=None, address="10.0.0.1"):
        self.url, self.client = chat.get_absolute_url(), Client(REMOTE_ADDR=address)
        self.headers = {"Authorization": f"Bearer {token or self.client.post(self.url + 'guest').json()['token']}"}

    def post(self, path, **body):
        return self.client.post(self.url + path, body, "application/json", headers=self.headers)

    def send(self, text="Hello", **options):
        """Without a worker, so that the run stays queued."""
        return self.post("messages", text=text, new_thread=True, **options)

    def talk(self, text="Hello"):
        with LocalWorker() as worker:
            response = self.post("messages", text=text)
            worker.wait()
        return response

    def exchanges(self):
        events = read_stream(self.client.get(self.url + "conversation", headers=self.headers))
        return json.loads(events.removeprefix("data: "))["exchanges"]


@pytest.fixture
def chat(shop, owner):
    return set_chat(shop, owner, enabled=True)


def test_a_chat_is_a_404_until_it_is_on_and_keeps_what_a_request_leaves_out(shop, owner):
    api, path, client = Api(owner), f"/teams/{shop.id}/chat", Client()
    off = api.put(path, {"enabled": False, "origins": ["HTTPS://Bücher.example:443/"], "daily_runs": 7}).json()
    assert [client.get(off["url"] + part).status_code for part in ("", "bubble.js", "conversation")] == [404] * 3
    on = api.put(path, {"enabled": True}).json()
    site = "https://xn--bcher-kva.example"
    assert (on["url"], on["origins"], on["daily_runs"], on["daily_cost"]) == (off["url"], [site], 7, 5)
    page = client.get(on["url"])
    assert f"frame-ancestors {site}" in page["Content-Security-Policy"].split("; ")
    assert ("X-Frame-Options" in page, page.cookies, "<support>" in page.text) == (False, {}, False)
    asked_by = {f"{site}/cart": 302, "https://other.example/": 403}
    assert {by: client.get(on["url"] + "bubble.js", HTTP_REFERER=by).status_code for by in asked_by} == asked_by


@pytest.mark.parametrize(
    "wrong",
    [
        *({"origins": [site]} for site in ("*", "shop.example", "https://a.example/b", "https://a; img-src *", "")),
        {"daily_cost": -1},
        {"daily_runs": 2**40},
    ],
)
def test_a_wrong_setting_changes_nothing(shop, owner, wrong):
    assert error(Api(owner).put(f"/teams/{shop.id}/chat", {"enabled": True} | wrong))[0] == 400
    assert not TeamChat.objects.exists()


def test_an_input_that_nothing_fills_leaves_only_guests_with_a_token(shop, owner, model_server):
    document = {"name": "T", "inputs": {"plan": "Their plan"}, "nodes": {"a": {"prompt": "You greet. Plan: {plan}"}}}
    team = create_team(owner, document, publish=True)
    chat = set_chat(team, owner, enabled=True)
    assert error(Client().post(chat.get_absolute_url() + "guest")) == (403, "token_needed")
    customer = Visitor(chat, issue_guest_token(team, owner, "g1", {"plan": "basic"})[0])
    with LocalWorker() as worker:
        customer.post("messages", text="Hello", inputs={"plan": "gold"})
        worker.wait()
    assert "Plan: basic" in model_server.requests[0].system


def test_an_input_does_not_outlast_the_token_that_gave_it(shop, owner, model_server):
    inputs = {"plan": {"default": "basic"}}
    team = create_team(owner, {"name": "T", "inputs": inputs, "nodes": {"a": {"prompt": "Plan: {plan}"}}}, publish=True)
    chat = set_chat(team, owner, enabled=True)
    for granted in ({"plan": "gold"}, {}):
        Visitor(chat, issue_guest_token(team, owner, "g1", granted)[0]).talk()
    assert ("Plan: basic" in model_server.requests[1].system, team.threads.count()) == (True, 1)


def test_a_guest_reaches_only_their_own_conversation(chat, owner):
    ours, theirs = Visitor(chat), Visitor(chat)
    run = ours.talk("Mine").json()["run"]
    assert [item["text"] for item in ours.exchanges()[0]["items"]] == ["<p>Desk heard: Mine</p>\n"]
    named_alike = Visitor(chat, issue_guest_token(chat.team, owner, Run.objects.get().guest, {})[0])
    for other in (theirs, named_alike):
        assert other.exchanges() == []
        assert [other.post(path, run=run, up=False).status_code for path in ("thumb", "stop")] == [404, 404]
    ours.url = set_chat(create_team(owner, SHOP, publish=True), owner, enabled=True).get_absolute_url()
    assert error(ours.send()) == (401, "unauthorized")


def test_a_thumb_can_be_changed_and_taken_back(chat):
    visitor = Visitor(chat)
    run = visitor.talk().json()["run"]
    visitor.post("thumb", run=run, up=True)
    visitor.post("thumb", run=run, up=False, comment="Too short.")
    assert visitor.exchanges()[0]["thumb"] == {"up": False, "comment": "Too short."}
    assert error(visitor.post("thumb", run=run, up=True, comment="x" * 2001)) == (413, "too_large")
    visitor.post("thumb", run=run, up=None)
    assert not Thumb.objects.exists()


def test_thumbs_down_lead_the_review_queue(chat, owner):
    visitor, client = Visitor(chat), Client()
    runs = [visitor.talk(f"Message {number}").json()["run"] for number in range(4)]
    for run, up in ((runs[0], False), (runs[1], True), (runs[2], False)):
        visitor.post("thumb", run=run, up=up)
    client.force_login(owner)
    order, address = [], "/review/queue/"
    for _ in runs:
        context = client.get(address, follow=True).context
        order, address = [*order, str(context["run"].id)], context["following"]
    assert order == [runs[2], runs[0], runs[3], runs[1]]


def test_each_guest_and_each_address_has_a_rate(chat, monkeypatch):
    monkeypatch.setattr(budgets, "GUEST_MESSAGES", 2)
    monkeypatch.setattr(budgets, "ADDRESS_MESSAGES", 3)
    eager = Visitor(chat)
    assert [eager.send().status_code for _ in range(3)] == [200, 200, 429]
    assert [Visitor(chat).send().status_code for _ in range(2)] == [200, 429]
    assert Visitor(chat, address="10.0.0.2").send().status_code == 200
    RecentMessage.objects.update(created=F("created") - budgets.RATE_PERIOD)
    assert eager.send().status_code == 200


def test_only_new_runs_count_against_the_days_runs(chat, owner):
    set_chat(chat.team, owner, daily_runs=2)
    visitor = Visitor(chat)
    assert [visitor.send(text).status_code for text in (" ", "x" * 8001)] == [400, 413]
    assert visitor.send(key="a").json() == visitor.send(key="a").json()
    assert visitor.send().status_code == 200
    assert error(visitor.send()) == (429, "daily_budget")
    TeamChat.objects.update(day=F("day") - timedelta(days=1))
    assert visitor.send().status_code == 200


def test_the_days_cost_counts_runs_at_work_and_runs_that_were_deleted(chat, owner):
    set_chat(chat.team, owner, daily_cost=0.04)
    visitor = Visitor(chat)
    visitor.talk()
    visitor.talk()
    delete_run(Run.objects.earliest("created"), owner)
    visitor.talk()
    assert error(visitor.send()) == (429, "daily_budget")
    set_chat(chat.team, owner, daily_cost=0.07)
    assert [visitor.send().status_code for _ in range(2)] == [200, 200]
    assert error(visitor.send()) == (429, "busy")


def test_a_run_that_has_begun_stops_when_the_days_budget_is_spent(chat, owner, model_server):
    set_chat(chat.team, owner, daily_cost=0.01)
    Visitor(chat).talk("A refund, please")
    run = Run.objects.get()
    assert (run.reason, len(model_server.requests), run.cost) == ("max_cost", 1, pytest.approx(0.015))
    assert "daily budget is $0.01" in run.message


def test_a_first_burst_of_runs_cannot_pass_the_days_budget(chat, owner):
    set_chat(chat.team, owner, daily_cost=0.02)
    with LocalWorker() as worker:
        with transaction.atomic():  # so that all are let in before any has cost anything
            assert [Visitor(chat).send().status_code for _ in range(6)] == [200] * 6
        worker.wait()
    assert Run.objects.filter(status="completed").count() == 2
    assert Run.objects.filter(reason="max_cost").count() == 4
    assert budgets.cost_today(chat.id) == pytest.approx(0.03)


def test_why_the_team_cannot_run_is_for_its_owner_and_not_for_guests(shop, owner):
    tools = {"orders": {"kind": "http", "url": "https://orders.example/", "headers": {"X-Key": "{secret.ORDERS}"}}}
    team = create_team(owner, {"name": "T", "nodes": {"a": {"tools": ["orders"]}}, "tools": tools}, publish=True)
    refusal, client = Visitor(set_chat(team, owner, enabled=True)).send(), Client()
    assert (error(refusal), "ORDERS" in refusal.text) == ((409, "not_available"), False)
    client.force_login(owner)
    assert "ORDERS" in client.get(f"/teams/{team.id}/use/").text.partition("cannot answer properly")[2][:300]


@pytest.mark.parametrize(("source", "shown"), [("chat", "Second"), ("api", "")])
def test_continuing_a_run_shows_its_guest_only_a_message_that_they_wrote(chat, owner, source, shown):
    visitor = Visitor(chat)
    visitor.talk("First")
    first = Run.objects.get()
    run = start_team_run(Guest(chat.team, first.guest, anonymous=True), "Second", source=source, thread=first.thread)
    finish(fork_run(cancel_run(run, owner), owner, Change()))
    assert [exchange["task"] for exchange in visitor.exchanges()] == ["First", shown]


def test_the_owner_is_told_before_and_after_deleting_a_collection_that_the_chat_searches(shop, owner):
    tools = {"find": {"kind": "documents", "collection": "Help pages"}}
    team = create_team(owner, {"name": "Helpline", "nodes": {"a": {"tools": ["find"]}}, "tools": tools}, publish=True)
    collection, client = documents.create_collection(owner, "Help pages"), Client()
    documents.attach(collection, owner, team)
    set_chat(team, owner, enabled=True)
    client.force_login(owner)
    assert "cannot answer properly" not in client.get(f"/teams/{team.id}/use/").text
    assert "Helpline will no longer be able to search it." in client.get(collection.get_absolute_url()).text
    documents.delete_collection(collection, owner)
    assert "cannot answer properly. No collection called Help pages" in client.get(f"/teams/{team.id}/use/").text


def test_a_guests_thumb_is_on_the_run_and_in_the_list(chat, owner):
    Visitor(chat).talk("Hello")
    run, client = Run.objects.get(), Client()
    Thumb.objects.create(run=run, up=False, comment="Too <curt>")
    client.force_login(owner)
    assert "Thumbs down: <bdi>Too &lt;curt&gt;" in client.get(run.get_absolute_url()).text
    assert '<span class="badge danger">Thumbs down</span>' in client.get("/runs/").text
