"""A studio as it is deployed: PostgreSQL, Redis, a web server and workers, each a process of its own."""

import time
from collections import Counter
from contextlib import contextmanager, suppress

import httpx
import psycopg
import pytest
import redis

from tests.runs.teams import ring, ring_path
from tests.runs.viewing import Watcher
from tests.support.servers import Postgres, Redis
from tests.support.studio import Studio
from tests.support.waiting import wait_for

LEASE_SECONDS = 2


class Cluster:
    def __init__(self, folder, postgres, broker):
        self.postgres, self.redis = postgres, broker
        env = {"DATABASE_URL": postgres.url, "REDIS_URL": broker.url, "SWARMSTUDIO_LEASE_SECONDS": str(LEASE_SECONDS)}
        # The web server only checks that the connection exists; workers are given the test's model server.
        self.web = Studio(folder, env | {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": "http://127.0.0.1:1/v1"}).start()
        self.token = self.web.token("owner")
        headers = {"Authorization": f"Bearer {self.token}"}
        self.api = httpx.Client(base_url=f"{self.web.url}/api/v1", headers=headers, timeout=60, trust_env=False)
        self.sql("INSERT INTO toolshed_allowedhost (host, note, created) VALUES ('127.0.0.1', '', now()) RETURNING id")

    def transaction(self):
        return psycopg.connect(self.postgres.url)

    def sql(self, statement, *values):
        with self.transaction() as database:
            return database.execute(statement, values).fetchall()


class Trial:
    """One test's workers and runs. Every run is a ring whose agents book something that must not be booked twice."""

    def __init__(self, cluster, model_server, website):
        self.cluster, self.model_server, self.website = cluster, model_server, website
        self.workers, self.runs, self.watchers = [], {}, {}
        self.reruns = Counter()
        with redis.Redis.from_url(cluster.redis.url) as broker:
            broker.delete("celery")  # what an earlier test's workers left in the queue
        self.team = cluster.api.post("/teams", json=ring(website.url("/book", "127.0.0.1"))).json()["id"]

    def worker(self, *arguments, env=None, wait=True):
        worker = self.cluster.web.spawn("worker", *arguments, env=self.model_server.environment() | (env or {}))
        self.workers.append(worker)
        if wait:
            self.wait_until_ready(worker)
        return worker

    def wait_until_ready(self, worker):
        wait_for(lambda: "is ready" in worker.output or worker.poll() is not None, "a worker to start")
        assert worker.poll() is None, worker.output

    def start(self, laps, job=None):
        task = f"{job or f'job{len(self.runs)}'} for {laps} laps"
        run = self.cluster.api.post("/runs", json={"team": self.team, "task": task, "model": "openai/test-model"})
        id = run.raise_for_status().json()["id"]
        self.runs[id], self.watchers[id] = laps, Watcher(self.cluster.web, id, self.cluster.token)
        return id

    def run(self, id):
        """The run as it stands. A booking that a crash cut off is made again, as a person might decide."""
        run = self.cluster.api.get(f"/runs/{id}").raise_for_status().json()
        for question in run["pending"]:
            assert question["kind"] == "rerun"
            self.cluster.api.post(f"/runs/{id}/answer", json={"id": question["id"], "approve": True}).raise_for_status()
        return run

    def has_ended(self, id):
        time.sleep(0.1)
        with suppress(httpx.HTTPError):
            return self.run(id)["status"] in ("completed", "failed", "cancelled")

    def events(self, id):
        events = []
        while page := self.cluster.api.get(f"/runs/{id}/events", params={"after": len(events)}).json()["events"]:
            events += page
        return events

    @contextmanager
    def leading_to_calls(self, more):
        """After the block, waits for that many calls since it began. They may all have come before it ends."""
        goal = len(self.model_server.requests) + more
        yield
        self.model_server.wait_for_requests(goal)

    def check(self, cut_off_at_most):
        """Every run ends as an undisturbed one does. Each may have had that many calls cut off."""
        announced = 0
        for id, laps in self.runs.items():
            wait_for(lambda id=id: self.has_ended(id), "the run to end", timeout=150)
            run, events = self.run(id), self.events(id)
            types = Counter(event["type"] for event in events)
            assert (run["status"], run["node_history"]) == ("completed", ring_path(laps)), run["message"]
            assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
            assert self.watchers[id].all_events() == events
            assert (types["handoff"], types["tool_finished"], types["model_replied"]) == (laps, laps + 1, 2 * laps + 2)
            assert types["model_called"] - types["model_replied"] <= cut_off_at_most
            announced += types["model_called"]
            self.reruns.update(event["arguments"]["what"] for event in events if event["type"] == "asked")
        assert len(self.model_server.requests) <= announced
        booked = Counter(request.target.partition("=")[2] for request in self.website.requests)
        assert len(booked) == sum(laps + 1 for laps in self.runs.values())
        assert {what: times for what, times in booked.items() if times > 1 + self.reruns[what]} == {}

    def close(self):
        for worker in self.workers:
            worker.kill()
            worker.wait()
            print(f"--- worker\n{worker.output}")
        for id in self.watchers:
            self.cluster.sql("UPDATE runs_lease SET expires = now() WHERE run_id = %s RETURNING 1", id)
            self.cluster.api.post(f"/runs/{id}/cancel")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Postgres() as postgres, Redis() as broker:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), postgres, broker)
        yield cluster
        cluster.api.close()
        cluster.web.close()


@pytest.fixture
def trial(cluster, model_server, website):
    trial = Trial(cluster, model_server, website)
    yield trial
    trial.close()
