"""Continue, and forks that would repeat a tool."""

import json

import pytest

from designer.connections import catalog
from designer.models import Team, Version
from runs import actions
from runs.models import Run
from runs.store import log
from swarmstudio.engine.events import Answered
from swarmstudio.engine.forks import Change
from swarmstudio.errors import Refused
from tests.support.model_server import Fail, Say, call
from tests.support.runs import finish

DESK = {"name": "Desk", "nodes": {"a": {"prompt": "You are a.", "tools": ["refund"]}}}


@pytest.fixture
def failed(owner, run_now, model_server, website):
    """The second message of a thread. Its model refused."""
    model_server.connect(default=True)
    model_server.script("Hello, Ada.", Fail(400))
    model_server.answer(lambda seen: "Done." if seen.messages[-1]["role"] == "tool" else Say(call("refund")))
    refund = {"kind": "http", "method": "POST", "url": website.url("/refund")}
    first = run_now(owner, DESK | {"tools": {"refund": refund}}, "I am Ada.")
    return run_now(owner, first.version, "Refund my order.", thread=first.thread)


def refunds(*runs):
    return [len(log.select(run.id, type="tool_started")) for run in runs]


def forked(run, user, **change):
    finish(fork := actions.fork_run(run, user, Change(**change)))
    return fork


def test_continue_stays_in_its_thread_and_happens_once(owner, failed, run_now, model_server):
    continued = forked(failed, owner)
    assert (continued.thread, continued.status) == (failed.thread, "completed")
    assert "I am Ada." in model_server.requests[-1].text

    assert actions.fork_run(failed, owner, Change()) == continued
    with pytest.raises(Refused, match="already continued"):
        actions.fork_run(failed, owner, Change(model="dry-run"))
    assert refunds(*Run.objects.order_by("number")) == [0, 0, 1]

    following = run_now(owner, failed.version, "Thanks.", thread=failed.thread, model="dry-run")
    assert [(e.task, e.reply) for e in log.read(following.id)[0].history][1:] == [("Refund my order.", "Done.")]


def test_continue_uses_the_default_model_and_the_version_of_today(owner, failed, monkeypatch):
    document = json.loads(failed.version.document) | {"limits": {"max_model_calls": 77}}
    newer = Version.objects.create(team=failed.team, number=2, document=json.dumps(document))
    Team.objects.update(published=newer)
    monkeypatch.setattr(catalog, "default_model", lambda user: "dry-run")
    continued = actions.fork_run(failed, owner, Change())
    assert (continued.version, continued.model) == (newer, "dry-run")


@pytest.mark.parametrize("approve", [True, False])
def test_any_other_fork_asks_before_it_repeats_a_tool(owner, staff, failed, approve):
    continued = forked(failed, owner)
    for fork, user in ((forked(continued, owner, turn=1, redo=True), owner), (forked(failed, staff), staff)):
        assert (fork.status, refunds(fork)) == ("waiting", [0])
        assert fork.thread != failed.thread
        assert "refund already ran" in fork.pending[0]["prompt"]
        finish(actions.answer_run(fork, user, Answered(id="q1", approve=approve)))
        assert (fork.status, refunds(fork)) == ("completed", [int(approve)])


def test_continuing_an_earlier_message_starts_a_thread_of_its_own(owner, failed, run_now, model_server):
    run_now(owner, failed.version, "Never mind.", thread=failed.thread, model="dry-run")
    assert forked(failed, owner).thread != failed.thread
    assert "I am Ada." in model_server.requests[-1].text and "Never mind." not in model_server.requests[-1].text
