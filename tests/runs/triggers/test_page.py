"""Triggers and notifications together, as an owner sets them up."""

import json

import httpx
from playwright.sync_api import expect
from standardwebhooks import Webhook

from designer.toolshed.actions import allow_host
from tests.support.waiting import wait_for


def test_an_owner_sets_up_a_team_to_run_unattended(
    studio, page, team, owner, website, check_accessibility, console_errors
):
    allow_host(f"127.0.0.1:{website.port}", "")
    studio.log_in(page, owner, f"/teams/{team.id}/use/")
    triggers, told = page.locator("#triggers"), page.locator("#notifications")
    opened = triggers.locator("details[open]")

    triggers.get_by_text("Add a schedule").click()
    opened.get_by_label("When").fill("0 25 * * *")
    expect(opened.get_by_role("status")).to_contain_text("Bad hour")
    opened.get_by_label("Task").fill("Write the brief.")
    opened.get_by_role("button", name="Add the schedule").click()
    expect(opened.locator(".errorlist")).to_contain_text("Bad hour")
    assert "400" in console_errors.pop()
    opened.get_by_label("When").fill("0 9 29 2 *")
    opened.get_by_label("Time zone").select_option("Asia/Tokyo")
    expect(opened.get_by_role("status")).to_contain_text("09:00 JST")
    check_accessibility(page)
    opened.get_by_role("button", name="Add the schedule").click()
    schedule = page.locator("[data-trigger=schedule]")
    schedule.get_by_role("link", name="Edit").click()
    schedule.get_by_label("Name").fill("Leap day")
    schedule.get_by_role("button", name="Save").click()
    expect(schedule).to_contain_text("09:00 JST")
    schedule.get_by_role("button", name="Pause").click()
    expect(schedule.get_by_role("heading")).to_contain_text("Leap day 0 9 29 2 * Paused")

    told.get_by_text("Add an outgoing webhook").click()
    told.get_by_label("URL").fill(website.url("/told", "127.0.0.1"))
    told.get_by_label("ends in any way").check()
    told.get_by_role("button", name="Add the webhook").click()
    verifier = Webhook(told.get_by_label("Copy this secret").input_value())

    triggers.get_by_text("Add an incoming webhook").click()
    opened.get_by_role("button", name="Make its address").click()
    address = triggers.get_by_label("Copy this address").input_value()
    website.serve("/told", status=503)
    run = httpx.post(address, json={"task": "Go.", "topic": "tea"}, trust_env=False, timeout=60).json()["id"]
    first = wait_for(lambda: website.requests, "the run's end to be told")[0]
    assert verifier.verify(first.body, dict(first.headers))["data"]["id"] == run

    page.goto(f"{studio.url}/teams/{team.id}/use/")
    log = page.locator("#delivery-log")
    expect(log).to_contain_text("It answered HTTP 503.")
    check_accessibility(page)
    website.serve("/told")
    expect(log).to_contain_text("Delivered", timeout=60_000)
    sent = len(website.requests)
    log.get_by_role("button", name="Send again").click()
    wait_for(lambda: len(website.requests) > sent, "it to be sent again")
    assert json.loads(website.requests[-1].body) == json.loads(first.body)
