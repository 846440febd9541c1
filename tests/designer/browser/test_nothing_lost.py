from django.conf import settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from playwright.sync_api import expect

from designer import actions
from swarmstudio.engine import teamfile
from tests.designer.browser.conftest import Designer
from tests.designer.teams import desk


def test_what_was_typed_survives_a_change_of_kind_a_rename_and_a_reload(design, page, owner):
    document = desk() | {"tools": {"look": {"kind": "http", "url": "https://example.com/a"}}}
    document["nodes"]["general"]["tools"] = ["look"]
    document["nodes"] = {"person": {"kind": "human", "prompt": "Which way?"}} | document["nodes"]
    document["edges"].append({"from": "person", "to": "general", "kind": "flow"})
    designer = design(document, "?field=tools.look")
    typed = teamfile.dump(document).replace("  flight:", "  # Seats\n  flight:")
    actions.save_draft(designer.team, owner, document, 1, typed)
    page.reload()

    designer.form.get_by_text("Python", exact=True).click()
    designer.field("Name").fill("find")
    designer.form.get_by_text("HTTP", exact=True).click()
    expect(designer.field("URL")).to_have_value("https://example.com/a")
    designer.label("general", "flight").click()
    designer.form.get_by_role("radio", name="Flow").check()
    designer.field("Taken").select_option("field")
    expect(designer.field("Value")).to_have_value("true")
    expect(designer.checks).to_contain_text("Name the field")
    designer.form.get_by_role("radio", name="Handoff").check()
    expect(designer.field("When")).to_have_value("A seat is wanted.")

    designer.node("flight").click()
    designer.field("Name").fill("seats")
    designer.saved()
    assert "  # Seats\n  seats:" in designer.team.typed
    page.keyboard.press("Control+z")
    expect(designer.node("flight")).to_be_visible()
    designer.saved()
    assert "  # Seats\n  flight:" in designer.team.typed

    designer.press("Run")
    page.keyboard.insert_text("A seat, please")
    page.keyboard.press("Enter")
    expect(page.locator(".try-run")).to_contain_text("Which way?")
    page.reload()
    expect(page.locator(".try-run").get_by_text("Which way?").first).to_be_visible()
    expect(page.get_by_label("Task", exact=True)).to_have_value("A seat, please")


def test_nodes_saved_as_a_list_are_not_written_over(design, page):
    document = {"name": "Listed", "nodes": [{"name": "writer", "prompt": "Write."}]}
    designer = design(document)
    expect(page.get_by_role("link", name="Fix it on the YAML tab")).to_be_visible()
    expect(designer.button("Add the first agent")).to_have_count(0)
    designer.press("+ Agent")
    expect(page.get_by_role("alert")).to_contain_text("This would replace nodes")
    designer.field("Description").fill("Other fields still work")
    assert designer.saved()["nodes"] == document["nodes"]


def test_yaml_typed_before_the_login_or_the_right_to_edit_ended_is_kept(studio, page, owner, teammate, console_errors):
    team = actions.create_team(owner, desk())
    actions.share(team, owner, "teammate", can_edit=True)
    teammate.password = PBKDF2PasswordHasher().encode("a long test password", "salt" * 6)  # the studio's own hash
    teammate.save()
    studio.log_in(page, teammate, f"{team.get_absolute_url()}yaml/")
    designer, source = Designer(page, team), page.get_by_label("The team file")
    typed = "# Typed late\n" + source.input_value()
    source.fill(typed)
    page.context.clear_cookies(name=settings.SESSION_COOKIE_NAME)
    designer.press("Save")
    page.get_by_label("Username").fill("teammate")
    page.get_by_label("Password").fill("a long test password")
    designer.press("Log in")
    designer.press("Send it now")
    expect(page.get_by_text("The draft is saved.")).to_be_visible()
    expect(source).to_have_value(typed)

    source.fill(f"# Too late\n{typed}")
    actions.unshare(team, owner, teammate)
    designer.press("Save")
    expect(page.get_by_role("alert")).to_contain_text("no longer yours to change")
    designer.press("Make it a team of my own")
    designer.press("Save team")
    expect(designer.node("flight")).to_be_visible()
    assert teammate.teams.get().typed == f"# Too late\n{typed}"
    assert all("404" in error for error in console_errors)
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
    draft = {"name": "Desk", "nodes": {"unpublished": {}}}
    actions.save_draft(team, owner, draft, 1)
    studio.log_in(page, teammate, team.get_absolute_url())
    designer = Designer(page, team)

    expect(page.locator("#save-badge")).to_have_text("View only: v1")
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
    assert (team.revision, team.document) == (2, draft)
