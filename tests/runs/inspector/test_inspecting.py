"""The run page in a browser, once the run has ended."""

import json
import re

from playwright.sync_api import expect

from designer import gallery
from designer.actions import save_draft
from runs.store import log
from tests.runs.inspector.teams import desk, passing, swarm, trip
from tests.support.model_server import Fail, Say, call


def expect_selected(page, turn, node):
    for view in (".history", ".conversation", ".timeline"):
        expect(page.locator(f"{view} [data-turn][aria-current=true]")).to_have_attribute("data-turn", str(turn))
    expect(page.locator(".node[aria-current=true]")).to_have_attribute("data-node", node)
    expect(page).to_have_url(re.compile(rf"turn={turn}\b"))


def test_one_selection_and_replay_move_every_view(played, show, page):
    show(played(desk(), *(Say(reply.text, *reply.calls, delay=0.1) for reply in trip())))
    expect(page.locator(".numbers")).to_have_text(["2", "3"])
    expect(page.locator(".edge.untaken")).to_have_count(1)
    page.locator(".history [data-turn='2']").click()
    expect_selected(page, 2, "flight")
    page.locator("[data-node=hotel]").click()
    expect_selected(page, 3, "hotel")
    page.locator(".bar[data-turn='1']").click()
    expect_selected(page, 1, "general")
    page.locator("article[data-turn='2'] .who").click()
    expect_selected(page, 2, "flight")
    page.reload()
    expect_selected(page, 2, "flight")

    page.keyboard.press("ArrowLeft")
    expect_selected(page, 1, "general")
    expect(page.locator("article")).to_have_count(1)
    expect(page.locator(".numbers")).to_have_count(0)
    expect(page.locator(".meter", has_text="Turns")).to_contain_text("1 / 50")
    page.get_by_role("tab", name="Memory").click()
    expect(page.get_by_text("Nothing remembered")).to_be_visible()
    page.get_by_role("button", name="Step forward").click()
    expect(page.get_by_role("tabpanel")).to_contain_text("window")
    page.get_by_role("tab", name="Output").click()
    expect(page.locator("[role=tabpanel] .prose")).to_have_text("Flight booked.")

    page.locator(".bar[data-turn='3']").drag_to(page.locator(".bar[data-turn='1']"))
    expect(page.locator(".history .chip")).to_have_count(1)
    expect(page.locator(".run-status")).to_have_text("Running")
    page.keyboard.press("End")
    expect(page.locator("[role=tabpanel] .prose")).to_have_text("Stay at the Harbour.")
    page.get_by_role("tab", name="Usage").click()
    expect(page.get_by_role("row", name="flight")).to_contain_text("$0.0400")
    page.get_by_role("tab", name="Events").click()
    page.get_by_text("run_ended").click()
    expect(page.locator(".events pre")).to_contain_text('"reason": "answered"')


def test_the_address_changes_with_the_click_and_not_on_a_timer(played, show, page):
    show(played(desk(), *trip()))
    expect(page.get_by_role("tab", name="Usage")).to_be_visible()
    page.evaluate("window.setTimeout = () => 0")
    page.get_by_role("tab", name="Usage").click()
    assert page.evaluate("location.search") == "?tab=usage"
    page.get_by_role("tab", name="Conversation").click()
    assert page.evaluate("location.search") == ""


def test_what_it_saw_shows_each_request_as_the_server_got_it(played, model, show, page, check_accessibility):
    show(played(desk(), *trip()))
    page.locator("article[data-turn='2']").get_by_role("button", name="What it saw").click()
    expect(page.locator(".message.system p")).to_have_text(model.requests[2].system)
    expect(page.locator(".figures")).to_contain_text("$0.0200")
    page.get_by_role("button", name="Call 1").click()
    expect(page.locator(".message.reasoning p")).to_have_text("Early is best.")
    check_accessibility(page)
    page.reload()
    page.get_by_role("button", name="Exact JSON").click()
    assert json.loads(page.locator("#exact-request").inner_text()) == model.requests[1].body


def test_a_fallback_is_shown_and_so_is_what_it_saw_in_its_own_format(played, model, show, page):
    spare = model.connect("spare", "anthropic")
    replies = [Say(call("look"), reasoning="I should look."), "Found it."]
    team = {"name": "Desk", "nodes": {"a": {"tools": ["look"]}}, "tools": {"look": {"kind": "fixed", "reply": "Here."}}}
    show(played(team | {"fallback_models": [spare]}, Fail(402, "Out of credit"), *replies))
    expect(page.locator("article .aside.warn")).to_contain_text("spare/test-model took the call.")
    expect(page.locator("#run-usage")).to_contain_text("fell back to spare/test-model")
    page.get_by_role("button", name="What it saw").click()
    expect(page.locator(".figures")).to_contain_text(spare)
    expect(page.locator(".message > b")).to_have_text(
        ["system", "user", "signed reasoning", "call", "tool", "assistant"]
    )


def test_each_kind_of_fork_changes_its_one_thing(played, model, show, page, owner, check_accessibility):
    run = played(desk(), *trip())
    original = log.lines(run.id)
    draft = desk()
    draft["nodes"]["hotel"]["prompt"] = "You love hostels."
    save_draft(run.team, owner, draft, run.team.revision)
    model.answer(lambda seen: "Another way.")
    show(run)
    changes = {
        "Who goes next": (lambda: page.get_by_label("Next node").select_option("general"), "You are general."),
        "A message": (lambda: page.get_by_label("New text").fill("No flight was free."), "No flight was free."),
        "A tool result": (lambda: page.get_by_label("New text").fill("Sold out."), "Sold out."),
        "The memory": (lambda: page.get_by_label("Value").fill("by the aisle"), "by the aisle"),
        "The team": (lambda: check_accessibility(page), "You love hostels."),
    }
    for kind, (change, shown) in changes.items():
        calls = len(model.requests)
        page.locator("article[data-turn='2']").get_by_role("button", name="Fork here").click()
        page.get_by_label(kind, exact=True).check()
        change()
        page.get_by_role("button", name="Start the fork").click()
        expect(page.locator("article .prose").last).to_have_text("Another way.")
        assert [shown in seen.text for seen in model.requests[calls:]] == [True], kind
        page.get_by_role("link", name="the original run").click()
        expect_selected(page, 2, "flight")
    assert log.lines(run.id) == original

    page.get_by_text("Forks").click()
    page.get_by_role("link", name="At turn 2").last.click()
    page.get_by_role("link", name="Compare").click()
    expect(page.locator("#verdict")).to_contain_text("part at turn 3")
    check_accessibility(page)


def test_a_limit_says_why_points_at_the_fix_and_can_be_continued(played, model, show, page, check_accessibility):
    run = played(swarm("a", "b", limits={"max_handoffs": 4}), *passing(*"babab"))
    show(run)
    expect(page.get_by_role("alert")).to_contain_text(run.message)
    expect(page.locator(".meter.danger")).to_contain_text("4 / 4")
    finding = page.get_by_label("Findings")
    expect(finding.get_by_role("link").first).to_have_attribute("href", f"/teams/{run.team_id}/?node=b&field=prompt")
    expect(finding.get_by_role("link").last).to_have_attribute("href", f"/teams/{run.team_id}/?fix=run:{run.id}")
    finding.get_by_label("Go to turn 4").click()
    expect_selected(page, 4, "b")
    check_accessibility(page)
    page.get_by_text("Export").click()
    with page.expect_download() as download:
        page.get_by_text("Output as Markdown").click()
    assert download.value.path().read_text() == "Point 4."
    page.get_by_role("button", name="Continue", exact=True).click()
    expect(page.locator(".run-status")).to_have_text("Completed")
    assert len(model.requests) == 6


def test_a_dry_run_of_nested_teams_is_labelled_and_fits_a_phone(run_now, owner, show, page, check_accessibility):
    run = run_now(owner, gallery.find("content-and-tech").document, model="dry-run")
    page.set_viewport_size({"width": 390, "height": 800})
    show(run)
    expect(page.get_by_text("Dry run: no language model")).to_be_visible()
    expect(page.locator(".history .chip bdi")).to_have_text(run.node_history)
    expect(page.locator(".frame")).to_have_count(2)
    expect(page.get_by_label("Findings")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    check_accessibility(page)


def test_any_turn_of_a_long_run_can_be_reached_and_names_stay_text(played, model, show, page):
    name = "<img src=x onerror=alert(1)>"
    model.answer(lambda seen: Say("On.", call(seen.tools[0], message=name)))
    show(played(swarm("a", name, limits={"max_handoffs": 69, "max_iterations": 70}), task=name), "?turn=2")
    expect_selected(page, 2, name)
    expect(page.locator("article[data-turn='70']")).to_have_count(0)
    page.get_by_role("button", name="Show later turns").click()
    expect(page.locator("article")).to_have_count(70)
    expect(page.locator("main img")).to_have_count(0)
