import gzip
import io
import json
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from designer.connections.models import Connection
from designer.toolshed.actions import allow_host, save_secret
from designer.toolshed.models import Secret
from runs.models import Run
from swarmstudio.backup import archive, schema, tables
from swarmstudio.backup.actions import back_up, restoring
from swarmstudio.errors import Refused
from tests.support.model_server import Gate, Say, call
from tests.support.studio import ROOT
from tests.support.waiting import wait_for

SECRET, MODEL_KEY = "planted-secret-value", "planted-model-key"
TASK = 'Order "7" \\ 上海\n🙂'


@pytest.fixture
def team(model_server, website, owner):
    """Its model needs a stored key, and its tool a stored secret."""
    model_server.key = MODEL_KEY
    model_server.answer(lambda seen: "Found." if "on its way" in json.dumps(seen.body) else Say(call("find")))
    website.serve("/", "It is on its way.")
    allow_host("127.0.0.1")
    save_secret(owner, "KEY", "127.0.0.1", SECRET)
    find = {"kind": "http", "url": website.url(host="127.0.0.1"), "headers": {"X-Key": "{secret.KEY}"}}
    nodes = {"clerk": {"tools": ["find"]}, "a": {"kind": "human", "prompt": "Agreed?"}}
    edges = [{"from": "clerk", "to": "a", "kind": "flow"}]
    return {"name": "Desk", "model": model_server.connect(), "nodes": nodes, "edges": edges, "tools": {"find": find}}


def succeed(studio, *arguments):
    done = studio.command(*arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def contents(path):
    header, batches = archive.read(io.BytesIO(path.read_bytes()))
    return header, list(batches)


def reaches(api, run, status):
    return wait_for(lambda: (found := api.get(f"/api/v1/runs/{run}").json())["status"] == status and found, status)


def test_studio_moves_to_postgres_and_back_with_its_runs_and_keys(
    team, owner, run_now, make_studio, postgres_url, website, tmp_path
):
    waiting = run_now(owner, team, TASK)
    old = make_studio(start=False)
    api = old.api(owner)
    succeed(old, "backup", tmp_path / "first")
    assert stat.S_IMODE((tmp_path / "first").stat().st_mode) == 0o600
    assert not any(
        hidden.encode() in gzip.decompress((tmp_path / "first").read_bytes()) for hidden in (SECRET, MODEL_KEY)
    )

    moved = make_studio({"DATABASE_URL": postgres_url}, fresh=True, start=False)
    back = make_studio(fresh=True, start=False)
    assert "Runs: 1." in succeed(moved, "restore", "--resume", tmp_path / "first")
    succeed(moved, "backup", tmp_path / "second")
    succeed(back, "restore", tmp_path / "second")
    succeed(back, "backup", tmp_path / "third")
    assert contents(tmp_path / "first") == contents(tmp_path / "second") == contents(tmp_path / "third")

    api.base_url = moved.start().url
    events = api.get(f"/api/v1/runs/{waiting.id}/events").json()["events"]
    assert events == [json.loads(row.body) for row in waiting.events.order_by("seq")]
    api.post(f"/api/v1/runs/{waiting.id}/answer", json={"id": waiting.pending[0]["id"], "text": "Yes."})
    assert reaches(api, waiting.id, "completed")["node_history"] == ["clerk", "a"]
    new = api.post("/api/v1/runs", json={"team": str(waiting.team_id), "task": "Again."}).json()["id"]
    assert reaches(api, new, "waiting")["output"] == "Found."
    assert [request.headers["X-Key"] for request in website.requests] == [SECRET, SECRET]


@pytest.mark.parametrize(("options", "status", "calls"), [([], "cancelled", 0), (["--resume"], "waiting", 1)])
def test_run_under_way_in_a_live_backup_goes_on_only_if_asked(
    team, owner, make_studio, model_server, website, options, status, calls
):
    gate = Gate()
    model_server.script(Say("Never heard.", gate=gate))
    live = make_studio({"SWARMSTUDIO_LEASE_SECONDS": "3"})
    api = live.api(owner)
    team_id = api.post("/api/v1/teams", json=team).json()["id"]
    run = api.post("/api/v1/runs", json={"team": team_id, "task": TASK}).json()["id"]
    gate.wait_for_caller()
    backup = subprocess.check_output([*live.program, "backup", "-"], env=live.env)
    live.kill()

    restored = make_studio(fresh=True, start=False)
    subprocess.run([*restored.program, "restore", *options, "-"], env=restored.env, input=backup, check=True)
    api.base_url = restored.start().url
    reaches(api, run, status)
    assert len(website.requests) == calls


def test_backup_is_of_one_instant_and_holds_up_no_writer(transactional_db, owner, monkeypatch):
    read_all = tables.read_all

    def write_elsewhere():
        save_secret(owner, "LATE", "api.test", SECRET)
        connection.close()

    def read_while_another_writes():
        batches = read_all()
        yield next(batches)
        with ThreadPoolExecutor() as elsewhere:
            elsewhere.submit(write_elsewhere).result()
        yield from batches

    monkeypatch.setattr(tables, "read_all", read_while_another_writes)
    monkeypatch.setattr(tables, "_models", lambda _: [User, Secret])
    target = io.BytesIO()
    back_up(target)
    _, batches = archive.read(io.BytesIO(target.getvalue()))
    assert [batch.model for batch in batches] == ["auth.user"]
    assert owner.secrets.count() == 1


def test_refused_backup_or_restore_changes_nothing(team, owner, run_now, make_studio, tmp_path):
    run_now(owner, team)
    old, new = make_studio(start=False), make_studio(fresh=True, start=False)
    whole, cut = tmp_path / "whole", tmp_path / "cut"
    succeed(old, "backup", whole)
    written = whole.read_bytes()
    cut.write_bytes(written[:-20])

    def refusal(studio, *arguments, **options):
        done = studio.command(*arguments, **options)
        assert done.returncode == 2
        return done.stderr

    assert "already exists" in refusal(old, "backup", whole)
    assert "already has users" in refusal(old, "restore", whole)
    assert (whole.read_bytes(), Run.objects.count()) == (written, 1)
    assert "damaged" in refusal(new, "restore", cut)
    key = (new.folder / "data/secret_key").read_text()
    assert "not the key of this backup" in refusal(new, "restore", whole, env={"SWARMSTUDIO_SECRET_KEY": key})
    succeed(new, "restore", whole)
    assert [path.read_text() for path in new.folder.glob("data/secret_key.replaced-*")] == [key]


# The command, killed as by `kill -9` once it has written the backup's key and before it commits.
KILLED_LATE = """
import os, signal
from swarmstudio import cli, secret_key
replace = secret_key.replace
secret_key.replace = lambda *given: (replace(*given), os.kill(os.getpid(), signal.SIGKILL))
cli.main()
"""


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_restore_waits_for_the_studio_to_stop_and_can_be_tried_again_after_a_kill(
    team, owner, run_now, make_studio, tmp_path, request, database
):
    run_now(owner, team)
    with (tmp_path / "backup").open("wb") as target:
        back_up(target)
    env = {"DATABASE_URL": request.getfixturevalue("postgres_url")} if database == "postgres" else {}
    new = make_studio(env, fresh=True)
    key = (new.folder / "data/secret_key").read_text()

    beside = new.command("restore", tmp_path / "backup")
    assert (beside.returncode, "Stop the studio" in beside.stderr) == (2, True)
    assert (new.folder / "data/secret_key").read_text() == key
    new.kill()

    command = [sys.executable, "-c", KILLED_LATE, "restore", tmp_path / "backup"]
    assert subprocess.run(command, env=new.env, cwd=ROOT, check=False).returncode == -9
    assert (new.folder / "data/secret_key").read_text() != key
    assert "Runs: 1." in succeed(new, "restore", tmp_path / "backup")


def test_lost_key_costs_only_what_it_encrypted(team, owner, run_now, make_studio):
    run = run_now(owner, team)
    studio = make_studio(start=False)
    api = studio.api(owner)
    assert "nothing is lost" in studio.command("resetkey", "--yes").stderr
    del studio.env["SWARMSTUDIO_SECRET_KEY"]
    assert "swarmstudio resetkey" in studio.command("token", "owner").stderr

    unconfirmed = studio.command("resetkey", stdin=subprocess.DEVNULL)
    assert (unconfirmed.returncode, Secret.objects.count()) == (2, 1)
    assert "secret KEY of owner" in unconfirmed.stdout
    if connection.vendor == "postgresql":  # or this process would count as a studio that is running
        connection.close()
        connection.close_pool()
    succeed(studio, "resetkey", "--yes")

    assert (Secret.objects.count(), list(Connection.objects.values_list("sealed_key", flat=True))) == (0, [""])
    studio.start()
    assert api.get(f"/api/v1/runs/{run.id}").json()["output"] == "Found."


def of_an_earlier_release(header, batches):
    """One from before the review app, and before django-axes gave its log a session_hash."""
    kept = [name for name in header.migrations if not name.startswith(("review.", "axes."))]
    batches = [batch for batch in batches if not batch.model.startswith(("review.", "axes."))]
    login = {"id": 1, "user_agent": "", "username": "owner", "http_accept": "", "path_info": "/login/"}
    login["attempt_time"] = "2026-01-01 00:00:00+00:00"
    batches.append(archive.Batch(model="axes.accesslog", columns=list(login), rows=[list(login.values())]))
    return header.model_copy(update={"migrations": [*kept, "axes.0008_accessfailurelog"]}), batches


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_backup_of_an_earlier_release_is_upgraded(team, owner, run_now, make_studio, tmp_path, request, database):
    run_now(owner, team, TASK)
    with (tmp_path / "now").open("wb") as target:
        back_up(target)
    with (tmp_path / "earlier").open("wb") as target:
        archive.write(target, *of_an_earlier_release(*contents(tmp_path / "now")))
    env = {"DATABASE_URL": request.getfixturevalue("postgres_url")} if database == "postgres" else {}
    new = make_studio(env, fresh=True, start=False)

    assert "Runs: 1." in succeed(new, "restore", tmp_path / "earlier")

    succeed(new, "backup", tmp_path / "after")
    before, after = ({batch.model: batch for batch in contents(tmp_path / name)[1]} for name in ("now", "after"))
    assert after["runs.eventrow"] == before["runs.eventrow"]
    login = dict(zip(after["axes.accesslog"].columns, *after["axes.accesslog"].rows, strict=True))
    assert (login["username"], login["session_hash"]) == ("owner", "")


def test_every_migration_can_be_undone_as_restoring_an_earlier_backup_needs():
    migrations = MigrationLoader(None).disk_migrations
    assert [key for key, each in migrations.items() if not all(step.reversible for step in each.operations)] == []


def test_backup_of_a_later_release_is_refused(db):
    later = [*schema.current(), "runs.9999_later"]
    file = io.BytesIO()
    archive.write(
        file, archive.Header(format="swarmstudio backup 1", version="99", migrations=later, secret_key=""), []
    )
    with pytest.raises(Refused, match="Upgrade to 99"), restoring(io.BytesIO(file.getvalue())):
        pass
