import re

from runs.routing import route_tests
from runs.routing.corrections import correct


def current_tabs(page):
    tabs = page.text.partition('aria-label="Team"')[2].partition("</nav>")[0]
    return re.findall(r'aria-current="page">([^<]+)', tabs)


def test_corrections_and_route_tests_are_under_a_tab(wrong_run, client, team, owner):
    correct(wrong_run(), owner, 1, "hotel")
    test = route_tests.start(owner, team.published)
    client.force_login(owner)
    assert current_tabs(client.get(f"/teams/{team.id}/routes/")) == ["Design"]
    assert current_tabs(client.get(test.get_absolute_url())) == ["Versions"]


def test_the_correction_forms_own_address_leads_to_its_run(wrong_run, client, owner):
    run = wrong_run()
    client.force_login(owner)
    assert client.get(f"/runs/{run.id}/correction/")["Location"] == run.get_absolute_url()
    assert "should have gone to" in client.get(f"/runs/{run.id}/correction/", headers={"HX-Request": "true"}).text
