from playwright.sync_api import expect

from runs import actions
from runs.models import Memory, Run
from tests.support.model_server import Fail, Say, call


def test_a_chat_is_continued_once_warns_of_repeats_and_marks_what_was_deleted(
    played, model, run_now, owner, show, page, website
):
    tools = {"refund": {"kind": "http", "method": "POST", "url": website.url("/refund", host="127.0.0.1")}}
    first = played(
        {"name": "Desk", "nodes": {"a": {"tools": ["refund"]}}, "tools": tools}, "Hello, Ada.", task="I am Ada."
    )
    model.script(Fail(400), Say(call("refund")), "Refunded.")
    failed = run_now(owner, first.version, "Refund my order.", thread=first.thread)
    show(failed)
    address = page.url
    for _ in range(2):
        page.goto(address)
        page.get_by_role("button", name="Continue", exact=True).click()
        expect(page.locator(".run-status")).to_have_text("Completed")
        expect(page.locator(".said")).to_have_text(["I am Ada.", "Refund my order."])
    assert Run.objects.count() == 3

    page.get_by_role("button", name="Fork here").click()
    page.get_by_label("Nothing", exact=True).check()
    page.get_by_label("Take turn 1 again too").check()
    expect(page.get_by_role("dialog")).to_contain_text("refund already ran after this point")
    page.get_by_role("button", name="Cancel").click()

    actions.delete_run(first, owner)
    page.get_by_role("button", name="What it saw").click()
    expect(page.get_by_role("dialog")).to_contain_text("[deleted] stands for an earlier run")
    expect(page.get_by_role("dialog")).not_to_contain_text("Ada")

    for guest, thread in (("", None), ("g1", None), ("g2", None), ("", failed.thread)):
        Memory.objects.create(owner=owner, team=first.team, guest=guest, thread=thread, key="seat", value="aisle")
    page.goto(address.partition("/runs/")[0] + "/memory/")
    expect(page.locator("th")).to_contain_text(
        ["About you", "In the thread", "About the guest g1", "About the guest g2"]
    )
