import json

from runs.access import Guest
from runs.actions import answer_run
from runs.guests import messages as guest_messages
from runs.inspector import approvals
from runs.notifications import messages
from runs.notifications.models import Delivery, RunEvent, Subscription
from runs.worker.local import LocalWorker
from swarmstudio.engine.events import Answered
from tests.runs.guests.conftest import ask, desk

ORDER = {"type": "object", "properties": {"order": {"type": "string"}}}


def decide(run, user, **answer):
    with LocalWorker() as worker:
        answer_run(run, user, Answered(id=run.pending[0]["id"], **answer))
        worker.wait()


def test_an_approver_is_told_what_was_already_approved_in_the_thread(make_team, owner, client):
    team = make_team(desk(parameters=ORDER))
    guest = Guest(team, "g1")
    client.force_login(owner)
    first = ask(guest, "refund please")
    decide(first, owner, approve=False)
    second = ask(guest, "refund it now", thread=first.thread)
    assert "already approved" not in client.get("/needs-you/").text

    decide(second, owner, approve=True, arguments={"order": "<12>"})
    third = ask(guest, "refund news?", thread=first.thread)
    assert approvals.warnings(ask(Guest(team, "g2"), "refund mine")) == {}
    told = "refund was already approved once in this conversation."
    assert approvals.warnings(third) == {"refund": f'{told} That call, with {{"order": "<12>"}}, returned: “Refunded.”'}
    page = client.get("/needs-you/").text
    assert (page.count(told), "<12>" in page) == (1, False)

    delivery = Delivery(subscription=Subscription(team=team), run=third, event=RunEvent.WAITING)
    delivery.seq = third.events.count()
    body = messages.for_channel(delivery).body
    assert (told in body, "Refunded." in body) == (True, False)


def test_an_approver_sees_what_the_guest_wrote_while_the_run_waited(team, owner, client):
    guest = Guest(team, "g1")
    run = ask(guest, "refund please")
    guest_messages.send(guest, "Never <mind>", source="api", thread=run.thread)
    client.force_login(owner)
    assert "has since written:</span> <bdi>Never &lt;mind&gt;" in client.get("/needs-you/").text


def test_arguments_are_offered_only_for_a_tool_that_takes_some(make_team, owner, client):
    client.force_login(owner)
    ask(Guest(make_team(desk()), "g1"), "refund please")
    assert "<pre>refund" not in client.get("/needs-you/").text
    ask(Guest(make_team(desk(parameters=ORDER)), "g1"), "refund please")
    assert client.get("/needs-you/").text.count("<pre>refund") == 1


def test_a_webhook_links_to_the_page_that_approves(team):
    run = ask(Guest(team, "g1"), "refund please")
    delivery = Delivery(subscription=Subscription(team=team, studio="http://studio.test"), run=run)
    delivery.event, delivery.seq = RunEvent.WAITING, run.events.count()
    assert json.loads(messages.for_webhook(delivery))["link"] == f"http://studio.test/runs/{run.id}/"
