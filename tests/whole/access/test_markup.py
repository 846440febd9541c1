"""Markup in what people, models and tools wrote stays text once the pages' scripts have drawn it.

test_routes.py looks at the HTML and SVG that the server sends.
"""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.whole.access.walking import Walker, table
from tests.whole.access.world import CLERK, DESK, SIGN_OFF, TAG

PLANTED = "[data-planted], img[src*=planted]"


def expect_text(page, within="main"):
    """Waits until the markup is there to be read."""
    expect(page.locator(within).first).to_contain_text("<img data-planted")
    assert page.locator(PLANTED).count() == 0, page.url


def tour_the_run(page):
    page.locator(".run-status").wait_for()
    expect_text(page, ".conversation")
    for tab in reversed(page.get_by_role("tab").all()):
        tab.click()
        expect(tab).to_have_attribute("aria-selected", "true")
        page.wait_for_load_state("networkidle")
        page.evaluate("document.querySelectorAll('[role=tabpanel] details').forEach(one => one.open = true)")
        assert page.locator(PLANTED).count() == 0, tab.inner_text()


def tour_the_designer(page):
    address = page.url
    for name in (DESK, CLERK, SIGN_OFF):
        page.goto(f"{address}?node={quote(name)}")
        expect(page.get_by_role("region", name="Form").get_by_label("Name", exact=True)).to_have_value(name)
        expect_text(page)


@pytest.fixture
def shown(world):
    """Who opens which page, for every page of the table that holds markup."""
    walker, shown = Walker(world), []
    for row in table():
        who = "owner" if row.admits("owner") else "staff"
        if row.method == "GET" and row.expected[who] == "200" and not row.for_programs:
            answer = walker.ask(who, row)
            if "<html" in answer.text and "data-planted" in answer.text:
                shown.append((who, row.path.format(**world.ids)))
    return shown


@pytest.mark.timeout(600)
def test_markup_stays_text_on_every_page(world, shown, studio, page):
    assert len(shown) > 30
    for who, path in shown:
        studio.log_in(page, world.users[who], path)
        assert page.locator(PLANTED).count() == 0, path

    studio.log_in(page, world.users["owner"], "/teams/{team}/".format(**world.ids))
    tour_the_designer(page)
    for run in ("waiting", "failed", "run"):
        page.goto(f"{studio.url}/runs/{world.ids[run]}/")
        tour_the_run(page)
    expect(page.locator("article .prose").first.get_by_role("link", name="chart")).to_be_visible()
    page.get_by_role("button", name="What it saw").first.click()
    expect_text(page, ".message.system")
    studio.log_in(page, world.users["staff"], "/runs/{run}/".format(**world.ids))
    expect(page.locator("main")).to_contain_text(f"staffword {TAG}")
    expect_text(page)


def test_a_mermaid_export_has_no_markup_but_its_own(world):
    walker = Walker(world)
    exports = [walker.ask("owner", row).text for row in table() if row.path.endswith(".mmd")]
    assert len(exports) == 2
    for text in exports:
        labels = re.findall(r'"([^"]*)"', text)
        assert any("data-planted" in label for label in labels)
        assert "data-planted" not in re.sub(r'"[^"]*"', "", text)
        assert not re.search("[<>]", "".join(labels).replace("<br>", ""))
