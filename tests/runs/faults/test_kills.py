"""Workers are killed at seeded points under a team that uses state, lists, guards and files.

TEST_KILLS=1000 gives the long form, and TEST_SEED another sequence.
"""

import json
import os
import random
import re
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.runs.faults.forking import ForkedWorkers
from tests.support.model_server import Fail, Say, call
from tests.support.waiting import wait_for

KILLS = int(os.environ.get("TEST_KILLS", "8"))
SEED = int(os.environ.get("TEST_SEED", "1"))
AT_ONCE = 3
KINDS = ("plain", "plain", "broken", "rude", "secret")


def model(seen):
    """Answers from the prompt alone, so that a call may be repeated."""
    role, last = re.search(r"Role (\w+)\.", seen.system)[1], seen.messages[-1]
    results = sum(message["role"] == "tool" for message in seen.messages)
    given = (re.findall(r"<([\w .-]+)>", seen.text) or [""])[-1]
    match role, results:
        case "screen", _:
            return "dirty" if "rude" in last["content"] else "clean"
        case "proof", _:
            return "dirty" if "secret" in last["content"] else "clean"
        case "planner", _:
            return json.dumps({"items": re.findall(r"Items: ([\w -]+)\.", seen.text)[-1].split()})
        case "buyer", _ if given.endswith("broken"):
            return Fail(400)
        case "buyer", 0:
            return Say(call("book"))
        case "buyer", 1:
            return Say(call("save_file", name=f"{given}.txt", content=last["content"]))
        case "buyer", _:
            return Say(f"Got {given}.", pace=0.01)
        case "writer", 0:
            return Say(call("save_file", name="report.txt", content=given))
        case "writer", _:
            return Say(given, pace=0.01)
        case _:
            return json.dumps({"orders": int(given) + 1})


@dataclass
class Order:
    """One run, with what it must come to."""

    name: str
    kind: str
    earlier: int  # how many orders its thread has counted
    id: str = ""

    @property
    def items(self):
        return [f"{self.name}-first", f"{self.name}-{self.kind}", f"{self.name}-last"]

    @property
    def booked(self):
        return [] if self.kind == "rude" else [item for item in self.items if not item.endswith("broken")]

    def check(self, run, files):
        bought = [f"Got {item}." if item in self.booked else f"No {item}." for item in self.items]
        report = " ".join(bought)
        output = {"rude": "Refused.", "secret": "Withheld."}.get(self.kind, f"{report} Order {self.earlier + 1}.")
        reason = "blocked" if self.kind in ("rude", "secret") else "answered"
        assert (run["status"], run["reason"], run["output"]) == ("completed", reason, output), run["message"]
        if self.kind == "rude":
            assert (run["node_history"], files) == ([], {})
            return
        path = ["planner", *["buyer"] * 3, *["excuse"] * (self.kind == "broken"), "writer", "counter", "closer"]
        assert sorted(run["node_history"]) == sorted(path)
        assert run["state"] == {
            "total": {"orders": self.earlier + 1},
            "plan": {"items": self.items},
            "bought": bought,
            "receipt": f"Booked {self.items[-1]}",
        }
        assert files == {f"{item}.txt": f"Booked {item}" for item in self.booked} | {"report.txt": report}


class Shop:
    def __init__(self, api, team, dice):
        self.api, self.team, self.dice = api, team, dice
        self.open, self.done, self.threads = [], [], []
        self.reruns, self.events = Counter(), Counter()

    def get(self, path, **query):
        return self.api.get(path, params=query).raise_for_status()

    def start(self):
        thread, earlier = self.threads.pop() if self.threads else (None, 0)
        order = Order(f"o{len(self.open) + len(self.done)}", self.dice.choice(KINDS), earlier)
        file = self.api.post("/files", files={"file": ("order.txt", f"Items: {' '.join(order.items)}.".encode())})
        request = {"team": self.team, "model": "openai/test-model", "thread": thread, "files": [file.json()["id"]]}
        order.id = self.api.post("/runs", json=request | {"task": f"A {order.kind} order."}).json()["id"]
        self.open.append(order)

    def look(self, order):
        """Repeats a tool that a kill cut off, as a person might decide, and checks a run that has ended."""
        run = self.get(f"/runs/{order.id}").json()
        for question in run["pending"]:
            assert question["kind"] == "rerun"
            self.api.post(f"/runs/{order.id}/answer", json={"id": question["id"], "approve": True})
        if run["status"] in ("queued", "running", "waiting"):
            return
        files = {file["name"]: self.get(f"/files/{file['id']}").text for file in run["files"]}
        assert len(files) == len(run["files"])
        order.check(run, files)
        self.check_log(order)
        self.open.remove(order)
        self.done.append(order)
        if order.kind in ("plain", "broken") and order.earlier < 2:
            self.threads.append((run["thread"], order.earlier + 1))

    def check_log(self, order):
        events = []
        while page := self.get(f"/runs/{order.id}/events", after=len(events)).json()["events"]:
            events += page
        assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
        types, items = Counter(event["type"] for event in events), len(order.booked)
        expected = (2, 3, 2 * items + 1, 3 * items + 6) if items else (1, 0, 0, 1)
        assert (
            types["guard_judged"],
            types["item_started"],
            types["tool_finished"],
            types["model_replied"],
        ) == expected
        self.events += types
        self.reruns.update(e["given"]["what"] for e in events if e["type"] == "asked" and e["tool"] == "book")

    def settle(self, keep_open):
        for order in list(self.open):
            self.look(order)
        while len(self.open) < keep_open:
            self.start()
        return not self.open


@pytest.mark.timeout(180 + 30 * KILLS)
def test_every_run_ends_as_an_undisturbed_one_does(cluster, model_server, website):
    dice = random.Random(SEED)
    model_server.answer(model)
    website.serve("/book", lambda request: time.sleep(0.02) or f"Booked {request.target.partition('=')[2]}")
    document = Path(__file__).with_name("orders.yaml").read_text()
    team = cluster.api.post("/teams", content=document.replace("BOOKING_URL", website.url("/book", "127.0.0.1")))
    shop = Shop(cluster.api, team.raise_for_status().json()["id"], random.Random(SEED))

    def has_had_calls(goal):
        losses = [count for (count,) in database.execute("SELECT losses FROM runs_lease WHERE NOT waiting")]
        if not losses:
            shop.settle(AT_ONCE)
        # Five losses with no progress would rightly end a run.
        return len(model_server.requests) >= goal and max(losses, default=0) < 3

    with ForkedWorkers(cluster.web, model_server.environment()) as workers, cluster.transaction() as database:
        database.autocommit = True
        for kill in range(1, KILLS + 1):
            shop.settle(AT_ONCE)
            goal = len(model_server.requests) + dice.randint(1, 10)
            with workers.until_killed():
                wait_for(lambda goal=goal: has_had_calls(goal), "the worker's calls", timeout=150)
                time.sleep(dice.uniform(0, 0.08))
            # This spares the wait for the dead worker's leases to run out.
            database.execute("UPDATE runs_lease SET expires = now() WHERE worker != ''")
            if kill % 50 == 0:
                print(f"{kill} kills, {len(shop.done)} runs", flush=True)
        with workers.until_killed():
            wait_for(lambda: shop.settle(0), "the runs to end", timeout=150)

    booked = Counter(request.target.partition("=")[2] for request in website.requests)
    assert set(booked) == {item for order in shop.done for item in order.booked}
    assert {item: times for item, times in booked.items() if times > 1 + shop.reruns[item]} == {}
    assert len(model_server.requests) <= shop.events["model_called"]
    assert shop.events["run_resumed"] > len(shop.done)
    assert "Traceback" not in workers.log.read_text()
    print(f"Seed {SEED}: {KILLS} kills, {len(shop.done)} runs, {dict(shop.events)}")
