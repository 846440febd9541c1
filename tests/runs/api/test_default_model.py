"""A program gets dry-run only where somebody named it, or where no connection was ever set up."""

import pytest

from designer.connections.actions import delete_connection, set_default_model
from designer.connections.models import Connection
from runs.actions import cancel_run, start_run
from runs.forking import fork_run
from runs.models import Run
from swarmstudio.accounts import tokens
from swarmstudio.engine.forks import Change
from swarmstudio.errors import Refused
from tests.runs.teams import SOLO, version_of


@pytest.fixture
def post(client, owner):
    def send(path, document=SOLO, **body):
        team = str(version_of(owner, document).team_id)
        chat = {"model": team, "messages": [{"role": "user", "content": "Go."}]}
        body = chat if "chat" in path else {"team": team, "task": "Go.", **body}
        headers = {"Authorization": f"Bearer {tokens.issue(owner, 'Test')}"}
        return client.post(path, body, "application/json", headers=headers)

    return send


@pytest.fixture
def deleted(db, model_server):
    model_server.connect(default=True)
    delete_connection(Connection.objects.get())


@pytest.mark.parametrize("path", ["/api/v1/runs", "/v1/chat/completions"])
def test_a_program_is_refused_once_the_default_connection_is_deleted(transactional_db, deleted, post, path):
    refused = post(path)
    assert (refused.status_code, refused.json()["error"]["code"], Run.objects.count()) == (400, "no_model", 0)


def test_a_program_is_refused_while_there_is_a_connection_but_no_default(post, model_server):
    model = model_server.connect()
    assert post("/api/v1/runs").json()["error"]["code"] == "no_model"
    assert post("/api/v1/runs", model=model).status_code < 300


def test_dry_run_is_given_to_whoever_names_it_and_to_a_person(deleted, post, owner):
    post("/api/v1/runs", model="dry-run")
    post("/api/v1/runs", SOLO | {"model": "dry-run"})
    start_run(owner, version_of(owner, SOLO), "Go.")
    set_default_model(None, "dry-run")
    post("/api/v1/runs")
    assert list(Run.objects.values_list("dry_run", flat=True)) == [True] * 4


def test_a_new_studio_gives_programs_dry_run(post):
    post("/api/v1/runs")
    assert Run.objects.get().dry_run


def test_continue_does_not_turn_a_real_run_into_a_dry_one(owner, model_server):
    model_server.connect(default=True)
    run = cancel_run(start_run(owner, version_of(owner, SOLO), "Go."), owner)
    delete_connection(Connection.objects.get())
    with pytest.raises(Refused, match="no default model"):
        fork_run(run, owner, Change())
