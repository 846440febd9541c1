"""The run page and a team's pages on a small laptop and a phone, with awkward names."""

import pytest
from playwright.sync_api import expect

from tests.runs.inspector.teams import passing, swarm

LAPTOP = {"width": 1280, "height": 720}
PHONE = {"width": 390, "height": 800}
LONG = "senior_international_escalations_and_refunds_lead"


def box(page, selector):
    return page.locator(selector).first.bounding_box()


def loaded_fonts(page):
    return page.evaluate(
        "document.fonts.ready.then(all => [...all].filter(f => f.status == 'loaded').map(f => f.family))"
    )


def widen_the_font(route):
    """As for a reader whose browser puts its own font in place of ours. A monospace one is wide on every machine."""
    sheet = route.fetch()
    route.fulfill(response=sheet, body=sheet.text() + ":root { --font: monospace; }")


@pytest.mark.parametrize("font", ["shipped", "wider"])
def test_a_looping_run_with_long_names_stays_readable(played, show, page, studio, font):
    if font == "wider":
        page.route("**/css/base.css*", widen_the_font)
    document = swarm(LONG, "b", name="A team with a long name " * 4, limits={"max_handoffs": 9})
    run = played(document, *passing(*["b", LONG] * 5), task="A cooking roguelike in a cursed castle by the sea")
    page.set_viewport_size(LAPTOP)
    show(run)
    expect(page.get_by_label("Findings")).to_be_visible()
    expect(page.locator(".numbers", has_text="10 (5 times)")).to_be_visible()
    assert loaded_fonts(page) == (["Inter"] if font == "shipped" else [])
    assert page.locator("h1").evaluate("title => title.scrollWidth <= title.clientWidth")
    assert box(page, ".viewport")["height"] > 200

    page.set_viewport_size(PHONE)
    assert box(page, ".track")["width"] > PHONE["width"] / 2
    assert box(page, ".lane-names bdi")["width"] < PHONE["width"] / 3

    page.goto(f"{studio.url}/teams/{run.team_id}/")
    expect(page.get_by_role("button", name="Publish")).to_be_visible()
    assert box(page, ".team-head .tabs")["height"] < 40
    page.set_viewport_size(LAPTOP)
    assert box(page, ".team-head")["height"] < 40
    tabs = box(page, ".team-head .tabs")
    page.get_by_role("link", name="Insights").click()
    page.wait_for_url("**/insights/")
    assert box(page, ".team-head")["height"] < 40
    assert font == "wider" or box(page, ".team-head .tabs")["x"] == tabs["x"]
