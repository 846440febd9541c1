"""The chat as guests and an editor use it."""

import gzip

from django.contrib.auth.models import User
from playwright.sync_api import expect

from designer.actions import share
from runs.chat.models import Thumb
from runs.models import Run
from tests.runs.chat.conftest import staff
from tests.support.model_server import Fail, Gate, Say
from tests.support.waiting import wait_for

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}


def say(chat, text):
    chat.get_by_role("textbox", name="Message").fill(text)
    chat.get_by_role("textbox", name="Message").press("Enter")


def open_bubble(context, url):
    tab = context.new_page()
    tab.goto(url)
    tab.get_by_role("button", name="Chat").press("Enter")
    return tab, tab.frame_locator("iframe")


def test_two_guests_on_another_site_chat_at_once_and_an_editor_approves_a_refund(
    studio, owner, shop, model_server, website, browser, page, check_accessibility
):
    editor = User.objects.create_user("editor")
    share(shop, owner, "editor", can_edit=True)
    site = f"http://localhost:{website.port}"
    studio.log_in(page, owner, f"/teams/{shop.id}/use/")
    page.get_by_role("switch", name="Chat").click()
    page.get_by_label("Allowed sites").fill(site)
    page.get_by_role("button", name="Save the chat").click()
    expect(page.get_by_text("Paste it into any page")).to_be_visible()
    check_accessibility(page)
    tag = page.get_by_label("A bubble on your site").input_value()
    with studio.api(owner) as api:
        token = api.post(f"/api/v1/teams/{shop.id}/guest-tokens", json={"guest": "customer-7"}).json()["token"]
    head = '<!doctype html><meta name="viewport" content="width=device-width"><h1>A shop</h1>'
    html = {"Content-Type": "text/html"}
    website.serve("/", head + tag, **html)
    website.serve("/account", head + tag.replace(" async", f' data-token="{token}" async'), **html)

    gate = Gate()
    model_server.answer(
        lambda seen: (
            Say("We open at nine", reasoning="hidden-reasoning", pause=gate) if "open?" in seen.text else staff(seen)
        )
    )
    _, visitor = open_bubble(browser.new_context(**PHONE, color_scheme="dark"), site)
    customer_tab, customer = open_bubble(browser.new_context(), f"{site}/account")
    expect(customer.get_by_role("textbox", name="Message")).to_be_focused()
    expect(visitor.get_by_text("How can we help?")).to_be_visible()
    say(visitor, "When do you open?")
    say(customer, "A refund, please.")
    expect(visitor.get_by_text("We open at nine")).to_be_visible()
    expect(visitor.get_by_text("Front desk is writing")).to_be_visible()
    expect(customer.locator(".prose").last).to_have_text("Which order?")
    say(customer, "The fern")
    expect(customer.locator(".state")).to_contain_text("waiting for a person’s approval")
    say(customer, "It arrived wilted.")
    expect(customer.get_by_text("It will be answered next")).to_be_visible()
    customer_tab.reload()
    expect(customer.get_by_text("It will be answered next")).to_be_visible()
    gate.release()

    page.context.clear_cookies()
    studio.log_in(page, editor, "/needs-you/")
    page.get_by_role("button", name="Approve").click()
    expect(customer.locator("strong")).to_have_text("on its way")
    expect(customer.locator(".prose").last).to_have_text("Billing heard: It arrived wilted.")
    expect(customer.locator(".name")).to_have_text(["Front desk", "Billing", "Billing", "Billing"])

    visitor.get_by_role("button", name="Bad answer").click()
    visitor.get_by_label("Comment", exact=True).fill("And on Sundays?")
    visitor.get_by_role("button", name="Send comment").click()
    expect(visitor.get_by_text("Thank you.")).to_be_visible()
    assert list(Thumb.objects.values_list("up", "comment")) == [(False, "And on Sundays?")]
    page.goto(f"{studio.url}/review/queue/")
    expect(page.get_by_role("heading", name="When do you open?")).to_be_visible()
    expect(page.get_by_text("And on Sundays?")).to_be_visible()

    seen_by_visitor, seen_by_customer = (chat.locator("body").inner_html() for chat in (visitor, customer))
    assert "hidden-" not in seen_by_visitor + seen_by_customer
    assert ("refund" in seen_by_visitor, "nine" in seen_by_customer) == (False, False)
    customer.get_by_role("textbox", name="Message").press("Escape")
    expect(customer_tab.locator("iframe")).to_be_hidden()
    expect(customer_tab.get_by_role("button", name="Chat")).to_be_focused()


def test_the_page_is_small_and_outlasts_a_lost_connection(
    studio, owner, shop, model_server, page, console_errors, check_accessibility
):
    with studio.api(owner) as api:
        url = api.put(f"/api/v1/teams/{shop.id}/chat", json={"enabled": True}).json()["url"]
        loaded = [url, url + "bubble.js"]
        page.on("request", lambda request: loaded.append(request.url) if "/static/" in request.url else None)
        page.goto(url)
        expect(page.get_by_role("heading", name="Fern & Finch <support>")).to_be_visible()
        assert sum(len(gzip.compress(api.get(each, follow_redirects=True).content)) for each in set(loaded)) < 30_000

        model_server.script("# Care\n\n- Water **weekly**\n- <img src=x> ![leaf](/leaf.png)\n\n```\nmist()\n```")
        say(page, "How do I keep it alive?")
        expect(page.get_by_role("button", name="Good answer")).to_be_visible()
        expect(page.locator("#exchanges li")).to_have_text(["Water weekly", "<img src=x> !leaf"])

        page.context.set_offline(True)
        say(page, "And in winter?")
        expect(page.get_by_text("Not sent yet")).to_be_visible()
        page.context.set_offline(False)
        expect(page.locator(".prose").last).to_have_text("Desk heard: And in winter?")
        expect(page.get_by_role("alert")).to_be_empty()

        model_server.script(Fail(400, "hidden-error"), Say("Once upon", reasoning="hidden-reasoning", pause=Gate()))
        say(page, "Why?")
        expect(page.locator(".state")).to_contain_text("Something went wrong")
        say(page, "A story.")
        expect(page.get_by_text("Once upon")).to_be_visible()
        page.reload()
        expect(page.get_by_text("Once upon")).to_be_visible()
        check_accessibility(page)
        page.get_by_role("button", name="Stop").click()
        expect(page.locator(".state").last).to_have_text("Stopped.")
        assert "hidden-" not in page.content()

        page.get_by_role("button", name="New chat").click()
        say(page, "Hello")
        expect(page.locator(".prose")).to_have_text(["Desk heard: Hello"])
        wait_for(lambda: not Run.objects.unfinished().exists(), "the run to end")
        assert (Run.objects.count(), Run.objects.values("thread").distinct().order_by().count()) == (5, 2)

        api.put(f"/api/v1/teams/{shop.id}/chat", json={"enabled": True, "daily_runs": 5})
        say(page, "One more")
        expect(page.get_by_role("alert")).to_contain_text("limit for today")
        expect(page.get_by_role("textbox", name="Message")).to_have_value("One more")
    console_errors[:] = [error for error in console_errors if "DISCONNECTED" not in error and "429" not in error]
