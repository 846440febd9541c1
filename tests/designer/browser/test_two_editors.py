import json

import pytest
from playwright.sync_api import expect

from designer import actions
from runs.models import Run
from swarmstudio.engine import teamfile
from tests.designer.browser.conftest import Designer
from tests.designer.teams import desk

POLLS = "**/draft/?after=*"


def stop_following(page):
    """The page hears of no change until it saves, as when two people type within the same two seconds."""
    page.route(POLLS, lambda route: route.fulfill(status=204))


@pytest.fixture
def editors(design, studio, browser, owner, teammate):
    mine = design(desk())
    typed = teamfile.dump(desk()).replace("  flight:", "  # Ask Sales first\n  flight:")
    actions.save_draft(mine.team, owner, desk(), 1, typed)
    actions.share(mine.team, owner, "teammate", can_edit=True)
    other = browser.new_context(viewport={"width": 1280, "height": 720})
    theirs = Designer(other.new_page(), mine.team)
    studio.log_in(theirs.page, teammate, mine.team.get_absolute_url())
    yield mine, theirs
    other.close()


def prompts(document):
    return [node.get("prompt") for node in document["nodes"].values()]


def test_two_editors_changes_merge_and_whoever_is_overwritten_is_told(editors, console_errors, check_accessibility):
    mine, theirs = editors
    stop_following(mine.page)
    mine.node("general").click()
    theirs.node("flight").click()
    theirs.field("Prompt").fill("Their prompt.")
    theirs.saved()
    mine.field("Prompt").fill("My prompt.")
    assert prompts(mine.saved()) == ["My prompt.", "Their prompt."]
    expect(mine.field("Prompt")).to_be_focused()

    mine.field("What teammates are told about it").fill("Seen live.")
    expect(theirs.node("general")).to_contain_text("Seen live.")
    theirs.page.keyboard.press("Control+z")
    assert prompts(theirs.saved()) == ["My prompt.", desk()["nodes"]["flight"]["prompt"]]

    def clash(number):
        theirs.node("general").click()
        theirs.field("Prompt").fill(f"Theirs {number}.")
        theirs.saved()
        mine.field("Prompt").fill(f"Mine {number}.")
        expect(mine.page.get_by_text("Not saved.")).to_be_visible()
        expect(mine.page.locator("#designer .notice.danger")).to_contain_text("you both changed nodes.general.prompt")

    clash(1)
    mine.press("Load their changes")
    expect(mine.field("Prompt")).to_have_value("Theirs 1.")
    assert "Mine 1." in mine.team.set_aside.get().document

    clash(2)
    mine.press("Keep mine")
    assert prompts(mine.saved())[0] == "Mine 2."
    aside = mine.team.set_aside.first()
    assert "Theirs 2." in aside.typed
    assert "# Ask Sales first" in aside.typed
    assert "# Ask Sales first" in mine.team.typed
    told = theirs.page.get_by_text("owner overwrote changes of yours")
    expect(told).to_be_visible()
    expect(theirs.field("Prompt")).to_have_value("Mine 2.")
    check_accessibility(theirs.page)
    theirs.page.get_by_role("link", name="YAML", exact=True).click()
    theirs.page.wait_for_url("**/yaml/")
    theirs.press("Dismiss")
    expect(told).to_have_count(0)
    assert all("409" in error for error in console_errors)
    console_errors.clear()


def test_run_and_publish_act_on_what_the_canvas_showed(design, page, teammate, console_errors):
    designer = design(desk())
    team, half_typed = designer.team, desk()
    stop_following(page)
    half_typed["nodes"]["flight"]["prompt"] = "You boo"
    actions.save_draft(team, teammate, half_typed, 1)

    designer.press("Run")
    page.keyboard.insert_text("A seat, please")
    page.keyboard.press("Enter")
    expect(page.locator(".try-run .badge").first).to_have_text("Completed")
    assert prompts(json.loads(Run.objects.get().version.document)) == prompts(desk())

    designer.press("Publish")
    expect(page.get_by_text("teammate changed this team after you opened it. Nothing was published.")).to_be_visible()
    page.unroute(POLLS)
    designer.node("flight").click()
    expect(designer.field("Prompt")).to_have_value("You boo")
    questions = []
    page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    team.refresh_from_db()
    assert team.published is None
    designer.press("Publish")
    expect(page.get_by_text("Published as v2.")).to_be_visible()
    assert "teammate changed:\n\nnodes.flight.prompt" in questions[0]
    assert all("409" in error for error in console_errors)
    console_errors.clear()
