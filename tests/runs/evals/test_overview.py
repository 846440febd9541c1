"""The Evals tab of a team with more cases than fit on a page."""

import re

import pytest

from runs.evals import actions
from runs.evals.cases.case import Case

ON_DRY_RUN = {"versions": "draft", "models": "dry-run", "repeat": 1}


@pytest.fixture
def saved(client, team, owner):
    client.force_login(owner)
    return actions.add_cases(team, [Case(task=f"Task {number}") for number in range(1, 121)])


@pytest.fixture
def address(team):
    return f"/teams/{team.id}/evals/"


def ticked(page):
    """What a browser would send of the cases' boxes."""
    boxes = re.findall(r'name="(cases|others)" value="([\d,]+)"[^>]* checked', page.text)
    return {name: [value for box, value in boxes if box == name] for name in ("cases", "others")}


def test_a_page_lists_fifty_cases_and_starts_all_of_them(saved, client, address, team):
    page = client.get(f"{address}?cases_page=2")
    assert re.findall(r">Task (\d+)</label>", page.text) == [str(number) for number in range(51, 101)]
    assert "600 runs (120 cases × 5 times)" in page.text
    actions.delete_case(saved[0])
    actions.add_case(team, Case(task="Added since"))
    client.post(f"{address}?cases_page=2", ticked(page) | ON_DRY_RUN)
    assert [case.task for case in team.evals.get().cases] == [f"Task {number}" for number in range(2, 121)]


def test_the_other_pages_can_be_left_out_and_a_refused_form_keeps_that(saved, client, address):
    sent = {"cases": ticked(client.get(address))["cases"], "others": []}
    assert "50 runs (50 cases × 1 time)" in client.post(f"{address}size/", sent | ON_DRY_RUN).text
    assert ticked(client.post(address, sent | ON_DRY_RUN | {"repeat": 0})) == sent


def test_ticking_only_one_case_stays_on_its_page(saved, client, address):
    link = f"?cases_page=3&only={saved[-1].id}"
    assert f'href="{link.replace("&", "&amp;")}"' in client.get(f"{address}?cases_page=3").text
    page = client.get(address + link)
    assert (ticked(page), "5 runs (1 case" in page.text) == ({"cases": [str(saved[-1].id)], "others": []}, True)


def test_saving_a_case_leads_to_the_page_that_lists_it(saved, client, address):
    assert ">The newest</label>" in client.post(f"{address}cases/new/", {"task": "The newest"}, follow=True).text
    assert ">Changed</label>" in client.post(f"{address}cases/{saved[50].id}/", {"task": "Changed"}, follow=True).text


def test_a_whole_number_of_times_may_be_typed_with_a_point(saved, client, address):
    sent = ON_DRY_RUN | {"cases": saved[0].id, "repeat": "2.0"}
    assert "2 runs (1 case × 2 times)" in client.post(f"{address}size/", sent).text


def test_a_ticked_case_that_was_deleted_meanwhile_starts_nothing_and_is_told_in_words(saved, client, address, team):
    sent = ticked(client.get(address)) | ON_DRY_RUN
    actions.delete_case(saved[0])
    assert "The cases have changed since you opened the page." in client.post(address, sent).text
    assert not team.evals.exists()
