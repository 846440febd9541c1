"""What follows when rights change, or when staff act on what is not theirs."""

import pytest
from django.http import QueryDict

from designer import actions as teams
from designer.toolshed.actions import save_secret
from runs.actions import fork_run, start_run
from runs.history.filters import RunFilter
from runs.models import Run
from swarmstudio.accounts import people
from swarmstudio.engine.forks import Change
from tests.support.runs import finish
from tests.whole.access.world import INPUTS


@pytest.fixture
def run(world):
    return Run.objects.get(id=world.ids["run"])


def test_deactivation_stops_the_users_runs_and_evals(world, run):
    people.set_active(run.owner, False, by=world.users["staff"])
    waiting = Run.objects.get(id=world.ids["waiting"])
    assert (waiting.status, "deactivated" in waiting.message) == ("cancelled", True)
    assert not Run.objects.unfinished().exists()


def test_staff_fork_with_their_own_secret_and_only_once_they_agree(world, run, client, website):
    staff, address, redo = world.users["staff"], f"/api/v1/runs/{run.id}/fork", {"turn": 1, "redo": True}
    before = len(website.requests)
    client.force_login(staff)
    assert client.post(address, redo, "application/json").json()["error"]["code"] == "not_set_up"
    save_secret(staff, "KEY", f"127.0.0.1:{website.port}", "the-admins-own")
    assert client.post(address, redo, "application/json").json()["error"]["code"] == "consent_needed"
    client.post(f"/consent/{run.version_id}/")
    fork = Run.objects.get(id=client.post(address, redo, "application/json").json()["id"])
    finish(fork)
    (asked,) = fork.pending
    assert asked["kind"] == "rerun"
    client.post(f"/api/v1/runs/{fork.id}/answer", {"id": asked["id"], "approve": True}, "application/json")
    finish(fork)
    assert [request.headers["X-Key"] for request in website.requests[before:]] == ["the-admins-own"]
    client.force_login(run.owner)
    assert client.get(fork.get_absolute_url()).status_code == 404
    assert str(fork.id) not in client.get(run.get_absolute_url()).text


@pytest.mark.parametrize("loss", ["unshared", "deleted"])
def test_who_loses_a_team_keeps_their_runs_and_starts_no_more(world, run, client, loss):
    viewer, team = world.users["viewer"], run.team
    theirs = start_run(viewer, team.published, "Go.", model="dry-run", inputs=INPUTS)
    finish(theirs)
    finish(fork_run(theirs, viewer, Change(turn=1)))
    if loss == "unshared":
        teams.unshare(team, team.owner, viewer)
    else:
        teams.delete_team(team, team.owner)
    client.force_login(viewer)
    again = {"team": str(team.id), "task": "More.", "model": "dry-run", "thread": str(theirs.thread_id)}
    assert client.get(theirs.get_absolute_url()).status_code == 200
    assert client.post("/api/v1/runs", again, "application/json").status_code == 404
    assert client.post(f"/api/v1/runs/{theirs.id}/fork", {"turn": 1}, "application/json").status_code == 404


def test_sharing_a_team_shares_nothing_about_its_owners_runs(world, run, client):
    editor = world.users["editor"]
    theirs = start_run(editor, run.version, "Go.", model="dry-run", inputs=INPUTS)
    Run.objects.filter(id=theirs.id).update(node_history=run.node_history)
    going_the_same_way = QueryDict(f"path={run.id}")
    assert not RunFilter(going_the_same_way, editor.runs.all(), editor).runs.exists()
    assert RunFilter(going_the_same_way, editor.runs.all(), world.users["staff"]).runs.exists()
    Run.objects.filter(for_team=True).delete()  # those are the editors' to see
    counted = []
    for user in (run.owner, editor):
        client.force_login(user)
        counted.append("insight" in client.get(f"/teams/{run.team_id}/insights/").context)
    assert counted == [True, False]
