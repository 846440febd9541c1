"""A data folder that 0.1.0 made: a thread of 40 messages and a 41st that waits, two forks, and a chat completion.

Messages 5 and 12 and the fact "forgotten-early" were deleted there, which left their copies in later runs.
"""

import gzip
import json
import sqlite3
import zlib
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from uuid import UUID

import pytest

from swarmstudio.engine import events
from swarmstudio.engine.state.archive import Archive
from tests.support.waiting import wait_for

SAMPLE = Path(__file__).parent / "long-thread"
DELETED_THEN = ("deleted-early", "Message 12.")


def as_stored(database):
    """By run: its history, and each request by its seq."""
    histories, requests, archives = {}, defaultdict(dict), defaultdict(Archive)
    with closing(sqlite3.connect(database)) as old:
        for run, body in old.execute("SELECT run_id, body FROM runs_eventrow ORDER BY id"):
            match events.load(body):
                case events.RunStarted(history=history):
                    histories[str(UUID(run))] = [exchange.task for exchange in history]
                case events.ModelCalled(seq=seq, request=request):
                    archives[run].add(request.new)
                    requests[str(UUID(run))][seq] = archives[run].unpack(request)
    return histories, requests


@pytest.mark.parametrize("kept_as", ["database", "backup in postgres"])
def test_it_opens_without_what_was_deleted_and_carries_on(kept_as, make_studio, tmp_path, request):
    (old := tmp_path / "old.sqlite3").write_bytes(gzip.decompress((SAMPLE / "studio.sqlite3.gz").read_bytes()))
    histories, requests = as_stored(old)
    env = {} if kept_as == "database" else {"DATABASE_URL": request.getfixturevalue("postgres_url")}
    studio = make_studio(env | {"SWARMSTUDIO_SECRET_KEY": ""}, fresh=True, start=False)
    if kept_as == "database":
        (studio.folder / "data").mkdir()
        (database := studio.folder / "data/studio.sqlite3").write_bytes(old.read_bytes())
    else:
        assert (restored := studio.command("restore", SAMPLE / "backup.gz")).returncode == 0, restored.stderr
    api = studio.start().api("owner")

    def get(path):
        return api.get(f"/api/v1{path}").raise_for_status().json()

    runs = get("/runs?limit=100")["items"]
    assert len(runs) == len(histories) == 42
    for run in runs:
        log = get(f"/runs/{run['id']}/events")["events"]
        assert [e["task"] for e in log[0]["history"]] == [t for t in histories[run["id"]] if t not in DELETED_THEN]
        assert not [text for text in ("deleted-early", "forgotten-early") if text in json.dumps(log)]
        for seq, then in requests[run["id"]].items():
            now = get(f"/runs/{run['id']}/requests/{seq}")
            for ours, theirs in zip(now["messages"], then["messages"], strict=True):
                was_deleted = any(t in str(theirs) for t in (*DELETED_THEN, "forgotten-early") if t != run["task"])
                assert "[deleted]" in str(ours) if was_deleted else ours == theirs, (ours, theirs)

    api.delete(f"/api/v1/runs/{next(run['id'] for run in runs if run['task'] == 'deleted-late')}").raise_for_status()
    fact = next(fact for fact in get("/memory")["items"] if fact["key"] == "diet")
    api.delete(f"/api/v1/memory/{fact['id']}").raise_for_status()
    (waiting,) = (run for run in runs if run["status"] == "waiting")
    api.post(f"/api/v1/runs/{waiting['id']}/answer", json={"id": "q1", "text": "Yes"}).raise_for_status()
    wait_for(lambda: get(f"/runs/{waiting['id']}")["status"] == "completed", "the waiting run to complete")
    body = {"team": waiting["team"], "thread": waiting["thread"], "task": "Message 42.", "model": "dry-run"}
    last = api.post("/api/v1/runs", json=body).raise_for_status().json()["id"]
    wait_for(lambda: get(f"/runs/{last}")["ended"], "the next message to end")

    called = next(event for event in get(f"/runs/{last}/events")["events"] if event["type"] == "model_called")
    sent = json.dumps(get(f"/runs/{last}/requests/{called['seq']}"))
    assert all(text in sent for text in ("Message 1.", "Message 40.", "Message 41.", "window-seat"))
    gone = ("deleted-early", "deleted-late", "forgotten-early", "forgotten-late")
    assert not [text for text in gone if text in sent]
    if kept_as == "database":
        stored = b"".join(file.read_bytes() for file in database.parent.glob("studio.sqlite3*"))
        with closing(sqlite3.connect(database)) as upgraded:
            stored += b"".join(
                zlib.decompress(data) for (data,) in upgraded.execute("SELECT data FROM content_content")
            )
        assert not [text for text in gone if text.encode() in stored]
