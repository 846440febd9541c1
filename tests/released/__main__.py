"""Stores this version's sample in a folder of its name: `python -m tests.released`. Run it once for each release."""

import gzip
import json
import signal
import sqlite3
import time
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from benchmarks.rig.studio import new_studio
from tests.released.sample import KEY, MODEL_KEY, SECRET, seen_through
from tests.runs.traces.spans import flatten, request, with_attributes
from tests.support.model_server import Fail, Gate, ModelServer, Say, call, delegate, handoff
from tests.support.waiting import wait_for

HERE = Path(__file__).parent
FOLDER = HERE / version("swarmstudio")

SET_UP = """
from django.contrib.auth.models import User
from designer.connections.models import Connection
from designer.toolshed.actions import save_secret
from swarmstudio import vault
mock = Connection.objects.create(
    name="mock", preset="other", provider="openai", url={url!r}, sealed_key=vault.seal({key!r}), max_calls=1
)
mock.prices.create(input=1, output=2)
save_secret(User.objects.get(username="owner"), "WEATHER", "weather.example", {secret!r})
User.objects.create_user("teammate")
"""


def reply(seen):
    answered = seen.messages[-1]["role"] == "tool"
    if "front desk." in seen.system.split("Your name")[0]:
        if answered:
            return Say("Booked.", handoff("boss", seat="4A"), call("ghost"))
        remember = call("remember", key="seat", value="window", scope="user")
        return Say(remember, call("book", seat="4A"), reasoning="A seat first.")
    if "I am the boss." in seen.system:
        return "Both are in." if answered else Say(delegate("no"), delegate("agent_1"))
    return '{"ok": true}' if "I am the judge." in seen.system else Say("**Done**, 好的.", delay=0.3)


def fill(studio, api, model):
    def post(path, **body):
        return api.post(f"/api/v1{path}", **body).raise_for_status().json()

    def settled(path, statuses=("queued", "running")):
        wait_for(lambda: api.get(f"/api/v1{path}").json()["status"] not in statuses, path)
        return api.get(f"/api/v1{path}").json()

    def answer(run, **fields):
        post(f"/runs/{run['id']}/answer", json={"id": settled(f"/runs/{run['id']}")["pending"][0]["id"], **fields})
        return settled(f"/runs/{run['id']}")

    team = post("/teams", content=(HERE / "everything.yaml").read_bytes())["id"]
    post(f"/teams/{team}/shares", json={"username": "teammate"})
    model.script(Fail(503))
    run = post("/runs", json={"team": team, "task": "A seat, please.", "inputs": {"topic": "trains"}})
    answer(run, approve=True, arguments={"seat": "5B"})
    run = answer(run, text="Send")
    post(f"/runs/{run['id']}/reviews", json={"verdict": "good", "note": "As designed."})
    fork = post(f"/runs/{run['id']}/fork", json={"turn": 6})
    settled(f"/runs/{fork['id']}")
    model.script(Fail(400))
    failed = post("/runs", json={"team": team, "task": "Once more.", "thread": run["thread"]})
    settled(f"/runs/{failed['id']}")

    guarded = post("/teams", content=(HERE / "guarded-fan.yaml").read_bytes())["id"]
    fan = post("/runs", json={"team": guarded, "task": "Echo."})
    settled(f"/runs/{fan['id']}")

    nodes = {"solo": {"prompt": "Answer."}, "beds": {"prompt": "Answer."}}
    edges = [{"from": "solo", "to": "beds", "when": "It is about beds.", "examples": ["A bed, please."]}]
    solo = post("/teams", json={"name": "Solo", "model": "mock/test-model", "nodes": nodes, "edges": edges})["id"]
    model.script(Say("Awake.", gate=(gate := Gate())))
    slept = post("/runs", json={"team": solo, "task": "Sleep."})
    gate.wait_for_caller()
    studio.process.send_signal(signal.SIGSTOP)
    time.sleep(5)  # long enough for the worker to notice that it slept
    studio.process.send_signal(signal.SIGCONT)
    gate.release()
    settled(f"/runs/{slept['id']}")

    spans = request(flatten(with_attributes()))
    api.post("/v1/traces", content=spans, headers={"Content-Type": "application/x-protobuf"}).raise_for_status()

    for template in api.get("/api/v1/templates").json()["items"]:
        made = post("/teams", json=template["document"])["id"]
    post(f"/teams/{made}/cases", json={"task": "Which is larger?", "min_distinct_agents": 1})
    evaluation = post(f"/teams/{made}/evals", json={"models": ["dry-run"]})
    settled(f"/evals/{evaluation['id']}")


def keep(studio, api):
    (FOLDER / "teams").mkdir(parents=True)
    for number, team in enumerate(reversed(api.get("/api/v1/teams").json()["items"]), 1):
        exported = api.get(f"/api/v1/teams/{team['id']}/export").content
        (FOLDER / "teams" / f"{number:02}-{team['id']}.yaml").write_bytes(exported)
    (FOLDER / "answers.json.gz").write_bytes(gzip.compress(json.dumps(seen_through(api)).encode()))
    studio.stop()
    assert studio.command("backup", FOLDER / "backup.gz").returncode == 0
    with closing(sqlite3.connect(studio.folder / "data/studio.sqlite3")) as database:
        database.execute("VACUUM INTO ?", [str(studio.folder / "small.sqlite3")])
    (FOLDER / "studio.sqlite3.gz").write_bytes(gzip.compress((studio.folder / "small.sqlite3").read_bytes()))


with closing(ModelServer()) as server, new_studio(SWARMSTUDIO_SECRET_KEY=KEY) as running:
    server.key = MODEL_KEY
    server.answer(reply)
    client = running.api("owner", staff=True)
    done = running.command("shell", "-c", SET_UP.format(url=server.url, key=MODEL_KEY, secret=SECRET))
    assert done.returncode == 0, done.stderr
    running.start()
    fill(running, client, server)
    keep(running, client)
