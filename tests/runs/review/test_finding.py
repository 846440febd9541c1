"""Lists of runs say what is in them."""

import re

from designer.actions import create_team
from runs.history import paging
from runs.models import Run
from tests.runs.review.conftest import DESK, listed


def test_a_quoted_phrase_is_looked_for_as_it_stands(as_staff, stored):
    whole, apart = stored("Une Équipe de nuit"), stored('De nuit, une équipe de 5"')
    for quoted in ('"équipe de nuit"', "“ÉQUIPE de nuit”", '"équipe  de nuit" une'):
        assert listed(as_staff, "/review/runs/", q=quoted) == [whole]
    assert listed(as_staff, "/review/runs/", q='5"') == [apart]


def test_names_in_filters_match_in_any_case(as_staff, stored):
    run = stored(tags=[("agent", "Отдел")])
    assert listed(as_staff, "/review/runs/", user="OWNER", agent="отдел") == [run]


def test_a_list_counts_its_matches_and_names_each_path(as_staff, stored, monkeypatch):
    monkeypatch.setattr(paging, "SIZE", 2)
    monkeypatch.setattr(paging, "MOST_COUNTED", 4)
    for task in ("red one", "red two", "red three", "blue", "green"):
        stored(task)
    pages = [as_staff.get("/review/runs/", query).text for query in ({"q": "red"}, {"q": "blue"}, {}, {"page": 3})]
    counts = [re.search('id="run-count">([^<]*)', page)[1] for page in pages]
    assert counts == ["3 runs match", "1 run matches", "More than 4 runs", "5 runs"]
    assert re.findall(">(front|back)<", pages[1]) == ["front", "back"]


def test_teams_of_one_name_are_told_apart(as_staff, owner, teammate):
    for user in (owner, owner, teammate):
        create_team(user, DESK)
    labels = [
        label for _, label in as_staff.get("/review/runs/").context["filters"]["form"].fields["team"].widget.choices
    ]
    assert (len(set(labels)), "Desk · teammate" in labels) == (4, True)


def test_an_admin_sees_in_a_teams_tab_the_runs_that_its_insights_count(as_staff, stored, team):
    run = stored()
    assert listed(as_staff, "/runs/", team=team.id) == [run]
    assert listed(as_staff, "/runs/") == []
    assert as_staff.get(f"/teams/{team.id}/insights/").context["overall"].runs == 1


def test_ticked_runs_are_deleted_although_one_is_gone(as_staff, stored):
    gone, there = stored(), stored()
    ticked = {"run": [gone.id, there.id]}
    gone.delete()
    page = as_staff.post("/runs/chosen/delete/", ticked, follow=True).text
    assert ("Deleted 1 run." in page, "1 ticked run had already" in page, Run.objects.count()) == (True, True, 0)
