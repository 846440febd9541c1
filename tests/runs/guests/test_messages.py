import pytest
from django.http import Http404

from designer.actions import publish, replace_draft
from runs.access import Guest, TeamActor
from runs.actions import answer_run, cancel_run
from runs.guests import messages
from runs.models import Run
from swarmstudio.engine.events import Answered
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox
from swarmstudio.jobs.models import Job
from tests.runs.guests.conftest import ask, desk
from tests.support.runs import finish


def send(guest, text, run, key=None):
    return messages.send(guest, text, source="chat", thread=run.thread_id, key=key)


def pass_on(run):
    assert Job.objects.filter(kind="guests.send_kept", key=run.thread_id).exists()
    outbox.do_now("guests.send_kept", run.thread_id)


def test_what_a_guest_writes_during_an_approval_is_the_next_runs_task(team, editor):
    guest = Guest(team, "ann", {"plan": "gold"})
    waiting = ask(guest, "refund")
    sent = [send(guest, text, waiting, key) for text, key in (("Hello?", "a"), ("Hello?", "a"), ("Anyone?", "b"))]
    assert {(each.how, each.run) for each in sent} == {("kept", waiting)}
    with pytest.raises(Refused, match="unfinished run"):
        ask(TeamActor(team), "By REST.", thread=waiting.thread_id)
    with pytest.raises(Http404):
        send(Guest(team, "bob"), "Mine now.", waiting)
    finish(answer_run(waiting, editor, Answered(id="q1", approve=True)))
    pass_on(waiting)
    pass_on(waiting)
    following = Run.objects.exclude(id=waiting.id).get()
    assert (following.task, following.guest, following.for_team) == ("Hello?\n\nAnyone?", "ann", True)
    assert send(guest, "Hello?", waiting, "a") == messages.Sent("started", following)
    assert messages.kept_in(waiting.thread) == []


def test_a_message_answers_an_open_question_once(team):
    guest = Guest(team, "ann")
    run = messages.send(guest, "ask", source="chat", key="first").run
    assert send(guest, "ask", run, "first").how == "started"
    finish(run)
    assert send(guest, "A-1", run, "second").how == "answered"
    finish(run)
    assert send(guest, "A-1", run, "second").how == "answered"
    assert Run.objects.get().output == "Done: A-1"


def test_kept_messages_are_limited_and_outlast_a_team_that_cannot_run(team, owner):
    guest = Guest(team, "ann")
    run = ask(guest, "refund")
    for number in range(messages.MOST_KEPT):
        send(guest, f"m{number}", run)
    with pytest.raises(Refused, match="wait for an answer"):
        send(guest, "One more.", run)
    working = team.published
    replace_draft(team, owner, desk() | {"model": "hidden/model"})
    publish(team, owner)
    cancel_run(run, owner)
    with pytest.raises(Refused, match="hidden") as refusal:
        messages.send_kept(run.thread_id)
    assert "hidden" not in messages.for_guest(refusal.value).message
    publish(team, owner, working)
    assert send(guest, "Again.", run).run.task.split() == [*(f"m{n}" for n in range(messages.MOST_KEPT)), "Again."]
