import json

import pytest

from designer.models import Team
from designer.toolshed.actions import allow_host
from runs.access import Guest, TeamActor
from runs.notifications import actions, channels, messages
from runs.notifications.models import Channel, Delivery, RunEvent
from runs.triggers import actions as triggers
from swarmstudio import vault
from swarmstudio.jobs import outbox
from tests.runs.guests.conftest import ask, desk
from tests.runs.notifications.conftest import work_off
from tests.support.model_server import Fail

pytestmark = pytest.mark.slow


def tell(team, url):
    channel = Channel.objects.create(name="Desk", service="Some", sealed=vault.seal(url))
    actions.add_channel(team, team.owner, channel.id, RunEvent.values, "http://studio.test")


def test_mail_says_what_is_asked_and_obeys_the_address_rules(make_team, mail, client, owner, staff):
    team = make_team(desk(approval_timeout=3600) | {"name": "Desk\nBcc: other@example.com"})
    tell(team, mail.url)
    run = ask(TeamActor(team), "refund for Zoë <img src=x>")
    work_off()
    assert (mail.inbox, "private, loopback or link-local" in Delivery.objects.get().problem) == ([], True)

    allow_host(mail.host, "")
    mail.refusal = "451 The queue is full"
    work_off()
    for user, page, is_shown in [(owner, f"/teams/{team.id}/use/", False), (staff, "/channels/", True)]:
        client.force_login(user)
        assert (Delivery.objects.get().problem[:12] in client.get(page).text) == is_shown

    mail.refusal = None
    work_off()
    [letter] = mail.inbox
    text = letter.get_body(["plain"]).get_content()
    assert (letter["Subject"], letter["Bcc"]) == ("Desk Bcc: other@example.com: a run needs you", None)
    for part in ("Zoë", "a wants to run refund.", "Refused if not approved by", f"http://studio.test/runs/{run.id}/"):
        assert part in text
    assert "<img" not in letter.get_body(["html", "plain"]).get_content()
    assert Delivery.objects.get().status == "delivered"


def test_people_get_one_message_for_a_failure_and_none_for_a_guests_question(team, model, website):
    allow_host(f"localhost:{website.port}", "")
    tell(team, f"json://localhost:{website.port}/told")
    assert ask(Guest(team, "g1"), "ask").status == "waiting"
    model.answer(lambda _: Fail(400, "No."))
    ask(TeamActor(team), "<!channel> @everyone, write to me@example.com")
    work_off()
    [said] = [json.loads(request.body) for request in website.requests]
    assert (said["title"], said["type"]) == ("Desk: a run failed", "failure")
    assert said["message"].startswith("Task: ‹!channel› @\u200beveryone, write to me@example.com")


def test_a_schedule_that_cannot_start_is_told_of_once(team, owner, website):
    allow_host(f"localhost:{website.port}", "")
    tell(team, f"json://localhost:{website.port}/told")
    trigger = triggers.add(team, owner, "schedule", {"cron": "@daily", "task": "Go."})[0]
    Team.objects.update(published=None)
    for _ in range(2):
        outbox.do_now(triggers.FIRE, trigger.id)
        work_off()
    [said] = [json.loads(request.body) for request in website.requests]
    assert said["title"] == "Desk: a schedule could not start its run"


def test_a_redirect_is_held_to_the_address_rules(website):
    website.serve("/told", status=307, Location=website.url("/private", "127.0.0.1"))
    with pytest.raises(channels.ChannelFault, match="private, loopback or link-local"):
        channels.send(f"json://localhost:{website.port}/told", messages.TEST, [f"localhost:{website.port}"])
    assert [request.target for request in website.requests] == ["/told"]


def test_an_admin_sets_up_a_channel_whose_url_is_never_shown(client, staff, mail):
    client.force_login(staff)
    allow_host(mail.host, "")
    assert "Apprise cannot use this URL" in client.post("/channels/", {"name": "Desk", "url": "nothing://here"}).text
    assert client.post("/channels/", {"name": "Desk", "url": mail.url}).status_code == 302
    channel = Channel.objects.get()
    client.post(f"/channels/{channel.id}/", {"name": "Front desk"})
    page = client.post(f"/channels/{channel.id}/test/", follow=True).text
    assert ("Front desk took the test." in page, mail.host in page + channel.sealed) == (True, False)
    assert [letter["Subject"] for letter in mail.inbox] == ["Swarm Studio: a test"]
