"""Whatever is taken away during a run is no longer used by it, and calls that use it are cut off."""

import shlex
import threading

import psutil
import pytest

from designer import actions as teams
from designer.connections import actions as connections
from designer.connections.models import Connection
from designer.toolshed import consent
from designer.toolshed.actions import allow_host, save_secret, save_server
from designer.toolshed.models import AllowedHost, McpServer, Secret
from runs.actions import start_run
from runs.store import log
from runs.worker import rights
from runs.worker.local import LocalWorker
from tests.runs.teams import SIGN_OFF, SOLO, version_of
from tests.support.mcp_server import COMMAND
from tests.support.model_server import Gate, Say, call
from tests.support.waiting import wait_for


@pytest.fixture
def worker(transactional_db, monkeypatch):
    monkeypatch.setattr(rights, "CHECK_SECONDS", 0.05)
    with LocalWorker() as worker:
        yield worker


def ended(run, worker):
    assert worker.wait(60)
    run.refresh_from_db()
    return run


def results(run):
    return [event for event in log.read(run.id) if event.type == "tool_finished"]


def shared_with(user, owner, document):
    team = teams.create_team(owner, document, publish=True)
    teams.share(team, owner, user.username)
    return team


@pytest.mark.parametrize("what", ["secret", "host", "consent"])
def test_a_tool_loses_what_was_revoked(what, worker, owner, teammate, model_server, website):
    release = threading.Event()
    website.serve("/", lambda _: release.wait(60) and None)
    send = {"kind": "http", "method": "POST", "url": website.url(), "headers": {"X-Key": "{secret.KEY}"}}
    team = shared_with(teammate, owner, {"name": "T", "nodes": {"a": {"tools": ["send"]}}, "tools": {"send": send}})
    allow_host("api.test")
    save_secret(teammate, "KEY", "api.test", "a-secret-value")
    consent.agree(teammate, team.published)
    model_server.script(Say(call("send")), Say(call("send")), "Gave up.")
    run = start_run(teammate, team.published, "Go.", model=model_server.connect())
    wait_for(lambda: website.requests)

    {
        "secret": Secret.objects.all().delete,
        "host": AllowedHost.objects.all().delete,
        "consent": lambda: consent.withdraw(teammate, team),
    }[what]()

    assert ended(run, worker).output == "Gave up."
    release.set()
    cut_off, refused = results(run)
    assert ("may have taken effect" in cut_off.result, refused.error, len(website.requests)) == (True, True, 1)


def test_an_mcp_server_outlives_other_changes_but_not_its_own_removal(worker, owner, model_server):
    server = save_server(McpServer(name="shop", address=shlex.join(COMMAND)), {}, [owner])
    first, second = Gate(), Gate()
    model_server.script(Say(call("process_id")), Say(call("process_id"), gate=first), Say("Done.", gate=second))
    team = {"name": "T", "nodes": {"a": {"tools": ["shop"]}}, "tools": {"shop": {"kind": "mcp", "server": "shop"}}}
    run = start_run(owner, version_of(owner, team), "Go.", model=model_server.connect())
    first.wait_for_caller()
    active = worker._host.held[run.id]
    before = wait_for(lambda: active.in_use().stamp)
    allow_host("other.test")
    wait_for(lambda: active.in_use().stamp != before)
    first.release()
    second.wait_for_caller()
    [process] = {int(event.result) for event in results(run)}

    server.users.clear()

    wait_for(lambda: not psutil.pid_exists(process), "the server to be stopped")


def test_deleting_a_connection_ends_the_call_in_flight_and_the_run(worker, owner, model_server):
    gate = Gate()
    model_server.script(Say(gate=gate))
    run = start_run(owner, version_of(owner, SOLO), "Go.", model=model_server.connect())
    gate.wait_for_caller()

    connections.delete_connection(Connection.objects.get())

    assert (ended(run, worker).status, run.reason, len(model_server.requests)) == ("failed", "model_error", 1)
    assert "not set up" in run.message


def test_a_run_goes_on_with_a_connections_new_key(worker, owner, model_server):
    gate = Gate()
    model_server.script(Say(gate=gate), "Done.")
    run = start_run(owner, version_of(owner, SOLO), "Go.", model=model_server.connect())
    gate.wait_for_caller()

    model_server.key, connection = "the-new-key", Connection.objects.get()
    connections.change_address(connection, connection.url, "the-new-key", remove_key=False)

    assert ended(run, worker).output == "Done."


def test_unsharing_stops_only_that_users_run(worker, owner, teammate, model_server):
    gate, team = Gate(), shared_with(teammate, owner, SOLO | {"model": model_server.connect()})
    model_server.answer(lambda seen: Say("Done.", gate=gate))
    theirs, own = (start_run(user, team.published, "Go.") for user in (teammate, owner))
    model_server.wait_for_requests(2)

    teams.unshare(team, owner, teammate)

    wait_for(lambda: theirs.refresh_from_db() or theirs.finished)
    gate.release()
    assert (theirs.status, "no longer shared" in theirs.message) == ("cancelled", True)
    assert ended(own, worker).status == "completed"


def test_a_waiting_run_does_not_go_on_once_its_team_is_unshared(run_now, owner, teammate):
    team = shared_with(teammate, owner, SIGN_OFF)
    run = run_now(teammate, team.published)
    teams.unshare(team, owner, teammate)

    run.refresh_from_db()
    assert (run.status, run.pending) == ("cancelled", [])
