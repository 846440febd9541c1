"""Attaching and downloading files in a browser."""

from pathlib import Path

from playwright.sync_api import expect

from designer.actions import create_team
from tests.support.model_server import Say, call

TEAM = {"name": "Clerk", "nodes": {"a": {"prompt": "You are a.", "tools": ["save_file"]}}}


def attach(page, name, text):
    page.locator(".composer input[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": text})
    expect(page.get_by_role("button", name=f"Remove {name}")).to_be_visible()


def test_files_go_in_from_try_it_and_the_run_page_and_come_out(studio, page, model, owner, check_accessibility):
    model.script(Say(call("save_file", name="summary.md", content="All paid.")), "Here it is.", "That too.")
    studio.log_in(page, owner, create_team(owner, TEAM).get_absolute_url())
    page.get_by_role("button", name="Try it", exact=True).click()
    attach(page, "invoices.txt", b"Invoice 4711 is paid.")
    page.get_by_label("Task", exact=True).fill("Sum these up.")
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_role("link", name="summary.md")).to_be_visible()
    assert "Invoice 4711 is paid." in model.requests[0].text

    page.get_by_role("link", name="Open in the inspector").click()
    expect(page.locator(".subtitle").get_by_role("link", name="invoices.txt")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="summary.md").click()
    assert Path(download.value.path()).read_text() == "All paid."
    attach(page, "more.txt", b"Invoice 4712 is due.")
    page.get_by_label("Next message").fill("And this?")
    check_accessibility(page)
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_text("That too.")).to_be_visible()
    assert "Invoice 4712 is due." in model.requests[2].text
