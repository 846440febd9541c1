import csv
from pathlib import Path

from playwright.sync_api import expect

from runs.review.models import Review
from tests.runs.review.conftest import ASKING, DESK
from tests.support.browser import click_through_a_refresh
from tests.support.waiting import wait_for


def run_through(studio, user, document, task):
    with studio.api(user) as api:
        team = api.post("/api/v1/teams", json=document).json()["id"]
        run = api.post("/api/v1/runs", json={"team": team, "task": task}).json()["id"]
        wait_for(lambda: api.get(f"/api/v1/runs/{run}").json()["status"] not in ("queued", "running"), "the run")
    return run


def test_search_share_export_and_delete(studio, page, stored, staff, check_accessibility):
    stored("A week in Lisbon", cost=0.2, findings=["failing_tool"])
    stored("A day in Porto", status="failed", reason="max_cost", cost=0.1)
    studio.log_in(page, staff, "/review/runs/")
    page.get_by_text("More filters").click()
    check_accessibility(page)
    page.get_by_role("searchbox").fill("porto")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{studio.url}/review/runs/?q=porto")
    expect(page.locator("tbody tr")).to_have_count(1)

    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    rows = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())
    assert [row["task"] for row in rows] == ["A day in Porto"]

    page.get_by_role("link", name="Charts").click()
    expect(page.locator(".stat", has_text="spent")).to_contain_text("$0.10")
    check_accessibility(page)
    page.get_by_role("link", name="max_cost").click()

    page.wait_for_url("**/review/runs/*")
    page.get_by_label("Tick all runs").check()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No run matches")).to_be_visible()
    page.get_by_role("link", name="Record").click()
    expect(page.get_by_role("cell", name="Deleted")).to_be_visible()
    check_accessibility(page)


def test_the_board_shows_a_run_arrive_and_stops_it(studio, page, owner, staff, check_accessibility):
    studio.log_in(page, staff, "/review/")
    run_through(studio, owner, ASKING, "Wait for me")
    expect(page.locator("#waiting")).to_contain_text("Wait for me")
    check_accessibility(page)
    page.once("dialog", lambda dialog: dialog.accept())
    click_through_a_refresh(page.get_by_role("button", name="Stop"))
    expect(page.locator("#waiting")).to_contain_text("No run is waiting for a person.")


def test_the_queue_is_worked_through_from_the_keyboard(studio, page, owner, staff, check_accessibility):
    for task in ("Older task", "Newer task"):
        run_through(studio, owner, DESK, task)
    studio.log_in(page, staff, "/review/queue/")
    check_accessibility(page)

    def press(key, then):
        page.wait_for_load_state()
        page.keyboard.press(key)
        expect(page.get_by_role("heading", name=then)).to_be_visible()

    press("j", then="Older task")
    press("k", then="Newer task")
    press("n", then="Newer task")
    page.keyboard.type("good bug")
    page.keyboard.press("Escape")
    press("b", then="Older task")
    press("t", then="Older task")
    page.keyboard.type("2")
    page.keyboard.press("Escape")
    page.keyboard.press("u")
    expect(page.locator("#reviews")).to_contain_text("Turn 2")
    press("b", then="Nothing left to review")
    press("k", then="Older task")
    press("k", then="Newer task")
    assert set(Review.objects.filter(turn=None).values_list("verdict", "note")) == {("", "good bug")}
    page.wait_for_load_state()  # until then, nothing listens for Escape
    page.locator("#review-note").fill("and slow")
    page.keyboard.press("Escape")
    press("b", then="Older task")
    press("g", then="Nothing left to review")
    assert set(Review.objects.values_list("run__task", "turn", "verdict", "note")) == {
        ("Newer task", None, "bad", "good bug\n\nand slow"),
        ("Older task", 2, "unsure", ""),
        ("Older task", None, "good", ""),
    }


def test_a_turn_is_reviewed_on_the_runs_own_page(studio, page, owner, staff):
    run = run_through(studio, owner, DESK, "A task")
    studio.log_in(page, staff, f"/runs/{run}/?turn=2")
    page.locator(".review-menu summary").click()
    expect(page.locator("#review-turn")).to_have_value("2")
    page.locator("#review-note").fill("Should have asked first")
    page.evaluate("window.setTimeout = () => 0")  # what is swapped in must work as soon as it shows
    page.get_by_role("button", name="Bad", exact=True).click()
    expect(page.locator("#reviews")).to_contain_text("Should have asked first")
    assert Review.objects.get().turn == 2
    page.get_by_role("button", name="Withdraw").click()
    expect(page.locator("#reviews .given")).to_have_count(0)
