from playwright.sync_api import expect

from designer.actions import freeze
from runs.evals import actions
from runs.evals.cases.case import Case
from tests.runs.evals.conftest import DESK
from tests.support.browser import click_through_a_refresh
from tests.support.model_server import Gate, Say, handoff
from tests.support.waiting import wait_for


def test_from_a_new_case_to_a_comparison_its_runs_and_the_insights(
    studio, page, check_accessibility, model, team, owner
):
    gate = Gate()
    model.answer(lambda seen: "Booked." if "You fly" in seen.system else Say(handoff("flight"), gate=gate))
    freeze(team, owner, DESK | {"entry": "flight"})
    studio.log_in(page, owner, f"/teams/{team.id}/evals/")
    page.get_by_role("link", name="Add a case").click()
    page.get_by_label("Task", exact=True).fill("Fly me to Oslo")
    page.get_by_role("group", name="Required agents").get_by_label("desk").check()
    check_accessibility(page)
    page.get_by_role("button", name="Save the case").click()

    page.get_by_label("v2").wait_for()
    page.wait_for_load_state()  # until then, nothing listens to the form
    page.get_by_label("v2").check()
    page.get_by_label("Times to run each case").fill("4")
    expect(page.locator("#eval-size")).to_contain_text("8 runs")
    check_accessibility(page)
    page.get_by_role("button", name="Start the eval").dblclick()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    assert team.evals.count() == 1
    click_through_a_refresh(page.locator(".eval-head h2"))
    gate.release()
    expect(page.locator(".eval-head")).to_contain_text("Completed")
    expect(page.locator(".eval-grid td").first).to_contain_text("51% to 100%")
    check_accessibility(page)
    page.get_by_role("link", name="Worse").click()
    expect(page.get_by_text("Never took a turn: desk.")).to_have_count(4)
    check_accessibility(page)

    page.get_by_role("link", name="Run 1").click()
    page.get_by_role("button", name="Make a case").click()
    expect(page.get_by_label("Begins with")).to_have_value("flight")

    page.get_by_role("link", name="Insights").click()
    expect(page.locator("#never-used")).to_contain_text("hotel")
    check_accessibility(page)
    page.locator(".team-picture a[href*='edge=handoff']").click()
    expect(page.get_by_text("Took the handoff desk → flight")).to_be_visible()
    expect(page.get_by_role("link", name="Fly me to Oslo")).to_have_count(4)


def test_the_stop_button_ends_the_eval_and_its_runs(studio, page, model, team, owner):
    gate = Gate()
    model.answer(lambda seen: Say("Hello.", gate=gate))
    actions.add_case(team, Case(task="Go"))
    studio.log_in(page, owner, f"/teams/{team.id}/evals/")
    page.get_by_role("button", name="Start the eval").click()
    gate.wait_for_caller()
    click_through_a_refresh(page.get_by_role("button", name="Stop"))
    expect(page.locator(".eval-head")).to_contain_text("Stopped")
    expect(page.locator(".eval-head")).to_contain_text("0 of 5")
    wait_for(lambda: not team.runs.unfinished().exists(), "its runs to stop")
