import pytest
from django.contrib.auth.models import User

from designer.actions import create_team, share
from runs.actions import start_team_run
from runs.worker.local import LocalWorker
from tests.support.model_server import Say, call


def desk(**refund):
    tools = {"refund": {"kind": "fixed", "reply": "Refunded.", "approval": True, **refund}}
    agent = {"prompt": "You serve {run.guest}.", "tools": ["refund", "remember", "ask_user"]}
    return {"name": "Desk", "nodes": {"a": agent}, "tools": tools}


def clerk(seen):
    """The last message says what to do."""
    last = seen.messages[-1]
    if last["role"] == "tool":
        return f"Done: {last['content']}"
    match last["content"].split():
        case ["refund", *_]:
            return Say(call("refund"))
        case ["ask", *_]:
            return Say(call("ask_user", question="Which order?"))
        case ["remember", fact, *_]:
            return Say(call("remember", key="fact", value=fact, scope="user"))
    return "Hello."


@pytest.fixture
def model(transactional_db, model_server):
    model_server.answer(clerk)
    model_server.connect(price=(1, 2), default=True)
    return model_server


@pytest.fixture
def editor(db):
    return User.objects.create_user("editor")


@pytest.fixture
def make_team(model, owner, editor, teammate):
    """Shared with an editor, and with `teammate` to view."""

    def make(document):
        team = create_team(owner, document, publish=True)
        share(team, owner, "editor", can_edit=True)
        share(team, owner, "teammate")
        return team

    return make


@pytest.fixture
def team(make_team):
    return make_team(desk())


def ask(actor, task, **options):
    """A team's run, carried on until it ends or waits."""
    with LocalWorker() as worker:
        run = start_team_run(actor, task, source="api", **options)
        worker.wait()
    run.refresh_from_db()
    return run
