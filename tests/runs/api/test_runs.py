import pytest
from django.test import Client

from runs.api.conventions import rate
from runs.models import Memory, Run
from tests.runs.api.conftest import ASKING, TEAM, Api, error
from tests.support.model_server import Say, handoff
from tests.support.runs import finish


def finished(api, run):
    finish(Run.objects.get(id=run["id"]))
    return api.get(f"/runs/{run['id']}").json()


def start(api, team, **body):
    return api.post("/runs", {"team": team, "task": "Help me."} | body).json()


@pytest.fixture
def run(transactional_db, api, model_server):
    model_server.script(Say("Over.", handoff("b")), "Done.")
    return finished(api, start(api, api.team(), model=model_server.connect()))


def test_a_run_and_its_events(api, run, model_server):
    assert (run["status"], run["node_history"], run["output"]) == ("completed", ["a", "b"], "Done.")
    events, after = [], 0
    while page := api.get(f"/runs/{run['id']}/events", {"after": after, "limit": 4}).json()["events"]:
        events, after = events + page, page[-1]["seq"]
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert [(e["from"], e["to"], e["message"]) for e in events if e["type"] == "handoff"] == [("a", "b", "Your turn.")]
    calls = [event["seq"] for event in events if event["type"] == "model_called"]
    sent = [api.get(f"/runs/{run['id']}/requests/{seq}").json() for seq in calls]
    assert sent == [request.body for request in model_server.requests]


def test_a_fork_is_a_new_run_in_a_new_thread(api, run, model_server):
    model_server.script("Again.")
    fork = finished(api, api.post(f"/runs/{run['id']}/fork", {"turn": 2, "next": "a"}).json())
    assert (fork["node_history"], fork["forked_from"]) == (["a", "b", "a"], run["id"])
    assert fork["thread"] != run["thread"]
    compared = api.get(f"/runs/{run['id']}/compare", {"other": fork["id"]}).json()
    assert (compared["parting"], compared["aligned"]) == (3, [[1, 1], [2, 2], [None, 3]])
    assert api.get(f"/runs/{fork['id']}/export", {"format": "md"}).text == "Again."
    assert error(api.post(f"/runs/{run['id']}/fork", {"turn": 9})) == (400, "bad_fork")


def test_the_list_takes_the_pages_filters(api, run):
    start(api, run["team"])
    assert [found["id"] for found in api.get("/runs", {"status": "completed"}).json()["items"]] == [run["id"]]
    assert error(api.get("/runs", {"status": "done"})) == (400, "invalid_request")


def test_a_thread_takes_one_run_at_a_time(api):
    first = start(api, api.team())
    assert start(api, first["team"], thread=first["thread"])["error"]["code"] == "thread_busy"
    assert api.post(f"/runs/{first['id']}/cancel").json()["status"] == "cancelled"
    second = start(api, first["team"], thread=first["thread"])
    listed = api.get(f"/threads/{first['thread']}/runs").json()["items"]
    assert [found["id"] for found in listed] == [first["id"], second["id"]]


def test_answering_twice_acts_once(transactional_db, api):
    run = finished(api, start(api, api.team(ASKING)))
    for text in ("This one.", "That one."):
        assert api.post(f"/runs/{run['id']}/answer", {"id": run["pending"][0]["id"], "text": text}).status_code == 200
    assert finished(api, run)["output"] == "This one."


def test_an_idempotency_key_gives_the_same_run(api):
    body, key = {"team": api.team(), "task": "Hi"}, {"Idempotency-Key": "order-7"}
    assert api.post("/runs", body, headers=key).json()["id"] == api.post("/runs", body, headers=key).json()["id"]
    assert error(api.post("/runs", body | {"task": "Bye"}, headers=key)) == (409, "idempotency_key_reused")


def test_a_mistyped_key_is_named(api):
    assert (
        api.post("/runs", {"team": api.team(), "task": "Hi", "modle": "x"})
        .json()["error"]["message"]
        .startswith("modle:")
    )


def test_errors_have_one_shape(api):
    assert error(Client().post("/api/v1/runs")) == (401, "unauthorized")
    assert error(Client().get("/api/v1/teams", headers={"Authorization": "Bearer no"})) == (401, "unauthorized")
    assert error(api.get("/nothing")) == (404, "not_found")
    assert error(api.get("/runs/7")) == (404, "not_found")
    assert error(api.patch("/runs")) == (405, "method_not_allowed")
    assert error(api.post("/runs", "{")) == (400, "bad_request")


def test_the_browsers_login_works_but_not_from_another_site(owner):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner)
    assert browser.get("/api/v1/teams").status_code == 200
    assert error(browser.post("/api/v1/teams", TEAM, content_type="text/plain")) == (403, "forbidden")


def test_too_many_unfinished_runs(api, settings):
    settings.MAX_UNFINISHED_RUNS = 1
    team = start(api, api.team())["team"]
    assert error(api.post("/runs", {"team": team, "task": "Hi"})) == (429, "too_many_runs")


def exhaust(api, other, settings, monkeypatch):
    settings.MAX_REQUESTS_A_SECOND = 2
    monkeypatch.setattr(rate, "time", type("Clock", (), {"time": lambda: second}))
    second = 1000
    assert [api.get("/teams").status_code for _ in range(3)] == [200, 200, 429]
    assert other.get("/teams").status_code == 200
    second += 1
    assert api.get("/teams").status_code == 200


def test_too_many_requests_in_one_second(api, teammate, settings, monkeypatch):
    exhaust(api, Api(teammate), settings, monkeypatch)


def test_web_servers_share_the_count_through_redis(api, teammate, settings, monkeypatch, redis_url):
    settings.REDIS_URL = redis_url
    monkeypatch.delattr(rate, "_own_count")
    exhaust(api, Api(teammate), settings, monkeypatch)


def test_memory_is_its_owners_alone(api, owner, staff):
    memory = Memory.objects.create(owner=owner, team_id=api.team(), key="diet", value="vegan")
    assert Api(staff).get("/memory").json()["count"] == 0
    assert Api(staff).delete(f"/memory/{memory.id}").status_code == 404
    assert api.get("/memory").json()["items"][0]["value"] == "vegan"
    assert api.delete(f"/memory/{memory.id}").status_code == 204
    assert not Memory.objects.exists()


def test_staff_review_and_it_is_recorded(api, run, staff, stranger):
    reviewer, reviews = Api(staff), f"/runs/{run['id']}/reviews"
    assert error(Api(stranger).post(reviews, {"verdict": "good"})) == (404, "not_found")
    reviewer.post(reviews, {"verdict": "bad", "note": "Passed on too soon.", "turn": 1})
    assert reviewer.get(reviews).json()["items"][0].items() >= {"verdict": "bad", "turn": 1}.items()
    assert api.get(reviews).json()["items"] == []
    assert reviewer.delete(f"/runs/{run['id']}").status_code == 204
    assert [entry["action"] for entry in reviewer.get("/audit").json()["items"]] == ["deleted", "reviewed"]
