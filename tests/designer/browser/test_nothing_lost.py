from playwright.sync_api import expect

from designer import actions
from tests.designer.browser.conftest import Designer
from tests.designer.teams import desk


def test_a_colleagues_save_is_never_overwritten_unseen(design, page, teammate, console_errors):
    designer = design(desk())
    team = designer.team

    def collide(theirs, mine):
        actions.save_draft(team, teammate, desk() | {"description": theirs}, team.revision)
        designer.field("Description").fill(mine)
        expect(page.get_by_role("alert")).to_contain_text("teammate changed this team")
        team.refresh_from_db()
        assert team.description == theirs

    collide("Their first", "My first")
    designer.press("Load their changes")
    expect(designer.field("Description")).to_have_value("Their first")
    assert "My first" in team.set_aside.get().document

    collide("Their second", "My second")
    designer.press("Keep mine")
    assert designer.saved()["description"] == "My second"
    assert "Their second" in team.set_aside.first().document
    assert all("409" in error for error in console_errors)
    console_errors.clear()


def test_a_failed_save_is_shown_and_retried_and_leaving_waits_for_the_save(design, page):
    designer = design(desk())

    def lose_the_answer(route):
        route.fetch()
        route.abort("connectionreset")

    page.route("**/draft/", lose_the_answer)
    designer.field("Description").fill("Stored, with no answer")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. The studio cannot be reached.")
    designer.field("Description").fill("Typed while it was down")
    page.unroute_all(behavior="wait")
    assert designer.saved()["description"] == "Typed while it was down"
    expect(page.get_by_role("alert")).to_have_count(0)

    designer.field("Description").fill("Typed just before leaving")
    page.get_by_role("link", name="YAML", exact=True).click()
    expect(page.get_by_label("The team file")).to_contain_text("Typed just before leaving")


def test_versions_are_published_compared_and_restored_and_yaml_edits_the_same_draft(design, page, check_accessibility):
    designer = design(desk())
    designer.press("Publish")
    expect(page.get_by_text("Published as v1.")).to_be_visible()

    page.get_by_role("link", name="YAML", exact=True).click()
    source = page.get_by_label("The team file")
    good = source.input_value().replace("You plan trips.", "You plan voyages.")
    source.fill(good + "oops: [")
    designer.press("Save")
    expect(page.get_by_role("alert")).to_contain_text("Line")
    expect(source).to_have_value(good + "oops: [")
    check_accessibility(page)
    source.fill(good)
    source.press("Control+s")
    expect(page.get_by_text("The draft is saved.")).to_be_visible()

    page.get_by_role("link", name="Versions").click()
    check_accessibility(page)
    page.get_by_role("link", name="The draft").click()
    expect(page.locator("del")).to_have_text("trips")
    expect(page.locator("ins")).to_have_text("voyages")
    check_accessibility(page)
    page.go_back()
    designer.press("Restore")
    designer.node("general").click()
    expect(designer.field("Prompt")).to_have_value(desk()["nodes"]["general"]["prompt"])


def test_a_viewer_reads_and_runs_the_published_version_but_changes_nothing(studio, page, owner, teammate):
    team = actions.create_team(owner, desk(), publish=True)
    actions.share(team, owner, "teammate")
    studio.log_in(page, teammate, team.get_absolute_url())
    designer = Designer(page, team)

    designer.node("flight").click()
    expect(designer.field("Prompt")).not_to_be_editable()
    expect(designer.button("+ Agent")).to_have_count(0)
    for key in ("Delete", "a", "d", "ArrowDown"):
        designer.node("flight").press(key)
    expect(page.locator(".box")).to_have_count(2)
    designer.press("Run")
    page.keyboard.insert_text("A seat, please")
    page.keyboard.press("Enter")

    expect(page.locator(".try-run .badge").first).to_have_text("Completed")
    team.refresh_from_db()
    assert (team.revision, team.document) == (1, desk())
