import html
import re
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.http import QueryDict
from django.test.utils import CaptureQueriesContext

from designer.actions import create_team, freeze, share
from runs.history.filters import RunFilter
from runs.insights.display import Display
from runs.insights.insight import filters_in, insight_into
from runs.models import Run
from tests.support.model_server import Fail, Say, delegate, handoff

TEAM = {
    "name": "Desk",
    "model": "mock/test-model",
    "nodes": {"desk": {}, "Desk": {}, "flight": {}, '美元 "<b>"': {}, "idle": {}},
    "edges": [
        {"from": "desk", "to": "flight"},
        {"from": "flight", "to": "desk"},
        {"from": "desk", "to": "Desk", "kind": "delegate"},
        {"from": "flight", "to": '美元 "<b>"', "kind": "flow"},
        {"from": '美元 "<b>"', "to": "END", "kind": "flow"},
        {"from": "Desk", "to": "flight"},
        {"from": "desk", "to": "idle"},
    ],
}
ODD = '美元 "<b>"'
FLY = (Say(handoff("flight")), "Booked.", "Paid.")


@pytest.fixture
def team(owner, run_now, model_server):
    model_server.connect(price=(1000, 2000))
    team = create_team(owner, TEAM, publish=True)
    bounce = (Say(handoff("flight")), Say(handoff("desk")), Say(handoff("flight")), Fail(401))
    for script in (FLY, FLY, bounce, (Say(delegate("Desk")), "Here.", "Done.")):
        model_server.script(*script)
        run_now(owner, team.published)
    return team


def listed(link, user):
    return RunFilter(QueryDict(link.partition("?")[2]), Run.objects.all(), user).runs.count()


def test_it_adds_up_what_the_runs_did_without_reading_events(team, owner):
    with CaptureQueriesContext(connection) as queries:
        insight = insight_into(team, owner, {})
    figures = insight.figures
    assert not [query for query in queries if "eventrow" in query["sql"]]
    assert (figures.overall.runs, figures.overall.completed) == (4, 3)
    assert {key: (use.times, use.runs) for key, use in figures.edges.items()} == {
        ("desk", "flight", "handoff"): (4, 3),
        ("flight", "desk", "handoff"): (1, 1),
        ("desk", "Desk", "delegate"): (1, 1),
        ("flight", ODD, "flow"): (2, 2),
        (ODD, "END", "flow"): (2, 2),
    }
    assert insight.unused_nodes == ["idle"]
    assert insight.unused_edges == [("desk", "idle", "handoff"), ("Desk", "flight", "handoff")]
    assert (figures.paths[0].nodes, figures.paths[0].runs) == (["desk", "flight", ODD], 2)
    assert [(end.node, end.reason, end.runs) for end in figures.endings] == [
        (ODD, "answered", 2),
        ("desk", "answered", 1),
        ("flight", "model_error", 1),
    ]
    assert figures.nodes["desk"].runs == 4
    assert figures.nodes["desk"].mean | {"seconds": 0} == pytest.approx(
        {"turns": 1.5, "seconds": 0, "input_tokens": 15, "output_tokens": 7.5, "cost": 0.03}
    )
    assert (figures.overall.mean["turns"], figures.overall.mean["tokens"]) == (3.25, 45)


def test_an_unknown_figure_is_left_out_of_its_mean_and_is_never_zero(team, owner):
    Run.objects.update(cost=None)
    assert insight_into(team, owner, {}).figures.overall.mean["cost"] is None
    Run.objects.filter(status="failed").update(cost=2)
    assert insight_into(team, owner, {}).figures.overall.mean["cost"] == 2


def test_every_figure_links_to_exactly_its_runs(team, owner, client):
    insight = insight_into(team, owner, {})
    display = Display(insight)
    lines = (
        display.nodes() + display.edges() + display.paths() + display.endings() + display.versions() + display.days()
    )
    assert [listed(line.link, owner) for line in lines] == [line.of.runs for line in lines]
    assert [listed(insight.edge_link(key), owner) for key in insight.unused_edges] == [0, 0]
    client.force_login(owner)
    page = client.get(f"/teams/{team.id}/insights/").text
    assert '"<b>"' not in page
    links = {html.unescape(link) for link in re.findall(r'href="(/runs/\?[^"]+)"', page)}
    assert len(links) > len(lines)
    assert {client.get(link).status_code for link in links} == {200}


def test_versions_and_dates_are_told_apart(team, owner, run_now, model_server):
    Run.objects.update(created=datetime(2025, 3, 1, 23, 59, tzinfo=UTC))
    model_server.script("Hello.")
    run_now(owner, freeze(team, owner, TEAM | {"entry": "idle"}))
    everything = insight_into(team, owner, {})
    assert {number: group.runs for number, group in everything.figures.versions.items()} == {2: 1, 1: 4}
    assert [group.runs for group in everything.figures.days.values()] == [4, 1]
    assert insight_into(team, owner, {"version": "1"}).version.number == 1
    assert insight_into(team, owner, {"until": "2025-03-01"}).figures.overall.runs == 4
    assert list(insight_into(team, owner, {"since": "2025-03-02"}).figures.nodes) == ["idle"]


def test_dry_runs_count_only_while_there_is_nothing_else_or_when_asked_for(team, owner):
    def counted(query=""):
        return insight_into(team, owner, filters_in(QueryDict(query), owner, team)).figures.overall.runs

    Run.objects.filter(status="completed").update(dry_run=True)
    assert (counted(), counted("dry_run=")) == (1, 4)
    Run.objects.update(dry_run=True)
    assert counted() == 4


def test_it_shows_only_the_runs_that_the_viewer_may_see(team, owner, teammate, stranger, staff, client):
    share(team, owner, "teammate", can_edit=True)
    assert [insight_into(team, user, {}).figures.overall.runs for user in (teammate, staff)] == [0, 4]
    assert insight_into(team, staff, {}).link().startswith("/review/runs/?")
    client.force_login(teammate)
    assert "No finished runs yet" in client.get(f"/teams/{team.id}/insights/").text
    client.force_login(stranger)
    assert client.get(f"/teams/{team.id}/insights/").status_code == 404


def test_a_bad_filter_is_named_and_matches_nothing(team, owner, client):
    client.force_login(owner)
    page = client.get(f"/teams/{team.id}/insights/?since=yesterday&version=99999999999999999999")
    assert (page.status_code, "since: Enter a valid date." in page.text) == (400, True)
    assert [listed(f"?{query}", owner) for query in ("path=x", "end=%00", "edge=%00&from=%25")] == [0, 0, 0]
