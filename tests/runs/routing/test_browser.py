from playwright.sync_api import expect

from runs.actions import start_run
from tests.runs.routing.conftest import examples_of
from tests.support.runs import finish

ROOMS = [f"I need a quiet hotel room for {when}" for when in ("Monday", "Easter", "tonight", "June", "us", "two")]
GREETINGS = [f"Hello there and good day to you, {who}" for who in ("friend", "desk", "all", "robot")]

COUNT_INPUT = """for (const type of ["keydown", "pointerdown"])
    addEventListener(type, () => sessionStorage.acts = Number(sessionStorage.acts ?? 0) + 1, true)"""


def test_ten_wrong_runs_become_a_proven_published_fix_in_at_most_25_keys_and_clicks(
    make_studio, page, check_accessibility, model, embedding_server, run_now, team, owner
):
    embedding_server.connect()
    runs = [start_run(owner, team.published, task) for task in ROOMS + GREETINGS]
    finish(*runs)
    assert {run.node_history[1] for run in runs} == {"flight"}
    page.add_init_script(COUNT_INPUT)
    make_studio().log_in(page, owner, "/teams/")

    page.get_by_role("link", name="Runs", exact=True).click()
    page.get_by_role("link", name="Review queue").click()
    for run in reversed(runs):
        expect(page.get_by_label("The message")).to_have_value(run.task)
        page.wait_for_load_state()
        if run == runs[0]:
            check_accessibility(page)
        page.keyboard.press("2" if run.task in ROOMS else "3")
    expect(page.get_by_text("Nothing left to review")).to_be_visible()
    page.get_by_role("link", name="Test the routes").click()
    page.get_by_role("button", name="Test the routes").click()
    expect(page.locator(".route-verdict")).to_contain_text("Better 10 fixed, 0 broken. Examples decided 10 of 10.")
    expect(page.locator(".route-rates .rate").first).to_contain_text("72% to 100%")
    check_accessibility(page)
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_role("dialog")).to_contain_text("v1, published 0% 0 of 10")
    expect(page.get_by_role("dialog")).to_contain_text("Nothing is published yet.")
    team.refresh_from_db()
    assert team.published.number == 1
    check_accessibility(page)
    page.get_by_role("button", name="Publish now").click()
    expect(page.get_by_text("Published as v2.")).to_be_visible()

    assert 10 < int(page.evaluate("sessionStorage.acts")) <= 25
    team.refresh_from_db()
    routed = run_now(owner, team.published, "I need a quiet hotel room for Friday")
    assert (team.published.number, routed.node_history) == (2, ["desk", "hotel"])


def test_a_turn_is_corrected_on_its_runs_page(make_studio, page, check_accessibility, wrong_run, team, owner):
    run = wrong_run("A room for Ada")
    make_studio().log_in(page, owner, run.get_absolute_url())
    page.get_by_role("article", name="Turn 2, flight").get_by_role("button", name="Correct").click()
    expect(page.get_by_role("group", name="Turn 2, flight, should have gone to")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press("c")
    expect(page.get_by_role("group", name="Turn 1, desk, should have gone to")).to_be_visible()
    page.get_by_label("The message").fill("A room for 1")
    page.get_by_role("heading", name="Correct the route").click()
    page.keyboard.press("2")
    expect(page.get_by_text("Turn 1 is corrected: desk → hotel.")).to_be_visible()
    expect(page.get_by_label("The message")).to_have_value("A room for 1")
    check_accessibility(page)
    assert examples_of(team) == {"hotel": ["A room for 1"]}

    page.get_by_role("link", name="Test the routes").click()
    page.get_by_role("link", name="Corrections and import").click()
    page.get_by_role("button", name="Keep", exact=True).click()
    expect(page.get_by_text("Kept", exact=True)).to_be_visible()
    check_accessibility(page)
    page.get_by_role("button", name="Take back").click()
    expect(page.get_by_text("None yet.")).to_be_visible()
    assert examples_of(team) == {}
