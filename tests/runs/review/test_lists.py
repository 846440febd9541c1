from datetime import UTC, datetime

import pytest

from designer.actions import create_team, freeze
from runs.history import paging, search_sqlite
from runs.models import Run
from runs.review import actions
from swarmstudio.accounts.models import AuditEntry
from tests.runs.review.conftest import ASKING, DESK, listed


def test_history_has_only_ones_own_runs_even_for_staff(client, stored, owner, staff):
    mine, theirs = stored(), stored(owner=staff)
    for user, run in ((owner, mine), (staff, theirs)):
        client.force_login(user)
        assert listed(client, "/runs/") == [run]
    assert listed(client, "/review/runs/") == [theirs, mine]


def test_history_gives_a_stranger_no_name_of_anothers(client, stored, team, stranger):
    stored("Planted task", tags=[("agent", "planted_agent"), ("model", "planted/model")])
    client.force_login(stranger)
    page = client.get("/runs/", {"team": team.id, "user": "owner"}).text
    assert "lanted" not in page
    assert "Desk" not in page


def test_a_user_cannot_learn_verdicts_from_the_history(client, stored, owner, staff):
    judged, other = stored(), stored()
    actions.review_run(judged, staff, "bad")
    client.force_login(owner)
    assert listed(client, "/runs/", verdict="bad") == []
    assert listed(client, "/runs/", verdict="none") == [other, judged]
    assert "verdict bad" not in client.get("/runs/").text


@pytest.mark.parametrize(
    ("fields", "query"),
    [
        ({"status": "failed"}, {"status": "failed"}),
        ({"status": "failed"}, {"status": ["failed", "cancelled"]}),
        ({"reason": "max_cost"}, {"reason": "max_cost"}),
        ({"source": "api"}, {"source": "api", "status": ""}),
        ({"dry_run": True}, {"dry_run": "true"}),
        ({"tags": [("agent", "美元/换算")]}, {"agent": "美元/换算"}),
        ({"tags": [("model", "ollama/small")]}, {"model": "ollama/small"}),
        ({"tags": [("finding", "failing_tool")]}, {"finding": "failing_tool"}),
        ({"output": "Take the tram."}, {"q": "TRAM"}),
        ({"created": datetime(2020, 5, 1, 23, 59, 59, tzinfo=UTC)}, {"since": "2020-05-01", "until": "2020-05-01"}),
    ],
)
def test_each_filter_keeps_only_its_runs(as_staff, stored, fields, query):
    stored(tags=[("agent", "front"), ("model", "dry-run")])
    wanted = stored(**fields)
    assert listed(as_staff, "/review/runs/", **query) == [wanted]


def test_filters_by_team_version_user_and_verdict(as_staff, stored, team, owner, teammate, staff):
    plain = stored()
    second = stored(version=freeze(team, owner, {**DESK, "description": "Changed"}))
    other = stored(owner=teammate, version=create_team(teammate, DESK, publish=True).published, dry_run=True)
    actions.review_run(plain, staff, "good")
    actions.review_run(second, staff, "good", turn=1)
    assert listed(as_staff, "/review/runs/", team=team.id) == [second, plain]
    assert listed(as_staff, "/review/runs/", team=team.id, version=2) == [second]
    assert listed(as_staff, "/review/runs/", user="teammate") == [other]
    assert listed(as_staff, "/review/runs/", verdict="good") == [plain]
    assert listed(as_staff, "/review/runs/", verdict="none") == [other, second]
    assert listed(as_staff, "/review/runs/", dry_run="false") == [second, plain]


def test_a_common_tag_finds_the_same_runs_as_a_rare_one(as_staff, stored, monkeypatch):
    tagged = [stored(tags=[("agent", "back")]) for _ in range(6)]
    stored(tags=[("model", "back")])
    monkeypatch.setattr(search_sqlite, "_FEW_TAGS", 1)
    assert listed(as_staff, "/review/runs/", agent="back") == tagged[::-1]


@pytest.mark.parametrize("path", ["/runs/", "/review/runs/", "/review/queue/", "/review/charts/"])
@pytest.mark.parametrize(
    "query", ["team=x", "version=one", "status=lost", "since=soon", "q=%00", "agent=%00", "q=" + "x" * 201]
)
def test_a_wrong_filter_is_named_and_matches_nothing(as_staff, stored, staff, path, query):
    stored("Some task", owner=staff)
    page = as_staff.get(f"{path}?{query}", follow=True).text
    assert 'class="notice danger"' in page
    assert "Some task" not in page


@pytest.mark.parametrize("query", ["version=" + "9" * 30, "page=-1", "page=²", "since=0001-01-01&until=9999-12-31"])
@pytest.mark.parametrize("path", ["/review/runs/", "/review/charts/"])
def test_extreme_values_are_no_fault(as_staff, stored, path, query):
    stored()
    assert as_staff.get(f"{path}?{query}", follow=True).status_code == 200


def test_pages_keep_the_filters_and_miss_no_run(as_staff, stored, monkeypatch):
    monkeypatch.setattr(paging, "SIZE", 2)
    runs = [stored() for _ in range(3)]
    assert "?status=completed&amp;page=2" in as_staff.get("/review/runs/?status=completed").text
    assert listed(as_staff, "/review/runs/") + listed(as_staff, "/review/runs/", page=2) == runs[::-1]


def test_markup_in_a_task_stays_text(as_staff, stored):
    stored("<b>bold</b>", message='"><b>', node_history=['"><b>'])
    assert "><b>bold" not in as_staff.get("/review/runs/").text
    assert '"><b>' not in as_staff.get("/review/runs/").text


def test_the_board_has_what_is_unfinished_across_users(as_staff, stored, teammate):
    stored()
    queued, waiting = stored(status="queued"), stored(status="waiting", owner=teammate)
    columns = as_staff.get("/review/").context["columns"]
    assert {c["status"]: [row.run for row in c["rows"]] for c in columns} == {
        "queued": [queued],
        "running": [],
        "waiting": [waiting],
    }


def test_stopping_and_deleting_are_recorded_without_the_runs_text(run_now, as_staff, owner):
    run = run_now(owner, ASKING, "Planted task")
    as_staff.post("/runs/chosen/delete/", {"run": run.id})
    assert Run.objects.get().status == "waiting"
    as_staff.post("/runs/chosen/stop/", {"run": run.id})
    assert Run.objects.get().status == "cancelled"
    as_staff.post("/runs/chosen/delete/", {"run": run.id})
    assert not Run.objects.exists()
    assert list(AuditEntry.objects.values_list("actor", "action", "run_id", "detail")) == [
        ("staff", "deleted", run.id, "owner’s run of Asking"),
        ("staff", "stopped", run.id, "owner’s run of Asking"),
    ]
    assert str(run.id) in as_staff.get("/review/record/").text


@pytest.mark.parametrize("action", ["stop", "delete", "compare"])
def test_one_run_that_is_not_yours_refuses_the_whole_choice(client, stored, stranger, action):
    chosen = [stored(owner=stranger).id, stored().id]
    client.force_login(stranger)
    assert client.post(f"/runs/chosen/{action}/", {"run": chosen}).status_code == 404
    assert Run.objects.count() == 2


def test_the_way_back_never_leaves_the_studio(as_staff, stored):
    assert as_staff.post("/runs/chosen/delete/", {"run": stored().id, "next": "//example.com/"}).url == "/runs/"


@pytest.mark.parametrize("path", ["", "runs/", "runs.csv", "charts/", "queue/", "record/", "retention/"])
def test_review_is_for_staff(client, owner, path):
    client.force_login(owner)
    assert {client.get(f"/review/{path}").status_code, client.post(f"/review/{path}").status_code} == {403}


def test_a_selection_from_insights_is_applied_named_and_kept(as_staff, stored):
    stored(end_node="front")
    wanted = stored(end_node="back")
    assert listed(as_staff, "/review/runs/", end="back") == [wanted]
    page = as_staff.get("/review/runs/?end=back").text
    assert "Ended at back" in page
    assert '<input type="hidden" name="end" value="back">' in page
