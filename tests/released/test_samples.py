"""What a release stored opens, whole, in this one. Never edit a sample to make this pass: write a migration."""

import gzip
import json
from pathlib import Path
from typing import get_args

import pytest
from websockets.sync.client import connect

from swarmstudio.engine import events, lint, teamfile
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state import report
from swarmstudio.engine.state.fold import fold
from swarmstudio.providers.formats.readable import readable
from tests.released.sample import KEY, MODEL_KEY, SECRET
from tests.support.waiting import wait_for

SAMPLES = sorted(found.parent for found in Path(__file__).parent.glob("*/answers.json.gz"))
UNSEAL = """
from designer.connections.models import Connection
from designer.toolshed.models import Secret
from swarmstudio.vault import unseal
print(unseal(Connection.objects.get(name="mock").sealed_key), unseal(Secret.objects.get().sealed))
"""


@pytest.fixture(params=SAMPLES, ids=lambda folder: folder.name)
def sample(request):
    return request.param


def answers_of(sample):
    return json.loads(gzip.decompress((sample / "answers.json.gz").read_bytes()))


def logs_of(answers):
    return [(run, answers[f"/runs/{run['id']}/events"]["events"]) for run in answers["/runs"]["items"]]


def cut_to(then, now):
    """`now` without the fields that were added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: cut_to(value, now[key]) for key, value in then.items() if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(cut_to, then, now))
    return now


def test_the_samples_cover_every_type_of_event():
    stored = {event["type"] for sample in SAMPLES for _, log in logs_of(answers_of(sample)) for event in log}
    assert stored == {kind.model_fields["type"].default for kind in get_args(events.Event)}


def test_team_files_read_as_they_did_and_can_run(sample):
    answers, files = answers_of(sample), sorted(sample.glob("teams/*.yaml"))
    assert len(files) == answers["/teams"]["count"]
    for file in files:
        document = teamfile.load(teamfile.read_text(file))
        assert document == answers[f"/teams/{file.stem.partition('-')[2]}/versions/1"]["document"]
        assert lint.errors(lint.check(document)) == []


def test_each_log_loads_with_nothing_lost_and_folds_to_its_run(sample):
    answers = answers_of(sample)
    for run, log in logs_of(answers):
        loaded = [events.load(json.dumps(event)) for event in log]
        assert cut_to(log, [json.loads(events.dump(event)) for event in loaded]) == log
        graph = Graph(teamfile.parse(answers[f"/teams/{run['team']}/versions/1"]["document"]))
        summary = report.summary(graph, fold(loaded))
        for field in ("status", "reason", "node_history", "output"):
            assert getattr(summary, field) == run[field]


@pytest.mark.parametrize("kept_as", ["database", "backup", "backup into PostgreSQL"])
def test_the_studio_opens_it_and_a_waiting_run_goes_on(sample, kept_as, make_studio, request):
    env = {"DATABASE_URL": request.getfixturevalue("postgres_url")} if "PostgreSQL" in kept_as else {}
    studio = make_studio(env | {"SWARMSTUDIO_SECRET_KEY": KEY}, fresh=True, start=False)
    if kept_as == "database":
        (studio.folder / "data").mkdir()
        database = gzip.decompress((sample / "studio.sqlite3.gz").read_bytes())
        (studio.folder / "data/studio.sqlite3").write_bytes(database)
    else:
        assert studio.command("restore", sample / "backup.gz").returncode == 0
    api, answers = studio.start().api("owner"), answers_of(sample)
    for path, then in answers.items():
        assert cut_to(then, api.get(f"/api/v1{path}").json()) == then, path
    assert studio.command("shell", "-v0", "-c", UNSEAL).stdout.split() == [MODEL_KEY, SECRET]

    for run, log in logs_of(answers):
        headers = {"Authorization": api.headers["Authorization"]}
        with connect(f"{studio.ws_url}/ws/runs/{run['id']}?view=1", additional_headers=headers, proxy=None) as socket:
            assert json.loads(socket.recv(30))["seq"] == len(log)
        for called in [event for event in log if event["type"] == "model_called"][-1:]:
            stored = api.get(f"/api/v1/runs/{run['id']}/requests/{called['seq']}").json()
            shown = readable(events.load(json.dumps(called)).format, stored)
            assert [message.text for message in shown.messages] == [m["content"] or "" for m in stored["messages"]]

    (waiting,) = (run for run in answers["/runs"]["items"] if run["status"] == "waiting")
    api.post(f"/api/v1/runs/{waiting['id']}/answer", json={"id": waiting["pending"][0]["id"], "text": "Drop"})
    wait_for(lambda: api.get(f"/api/v1/runs/{waiting['id']}").json()["status"] == "completed", "the run to complete")
