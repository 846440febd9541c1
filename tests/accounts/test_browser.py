import re

from playwright.sync_api import expect


def make_account(page, username):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password", exact=True).fill("a long test phrase")
    page.get_by_label("The same password again").fill("a long test phrase")
    page.get_by_role("button", name="Make the account").click()
    expect(page.locator(".topbar summary")).to_have_text(username)


def test_from_the_printed_link_to_an_invited_user_with_a_token(make_studio, page, check_accessibility):
    studio = make_studio(fresh=True)
    page.goto(studio.url)
    expect(page.get_by_text("Nobody has an account yet")).to_be_visible()
    check_accessibility(page)

    page.goto(re.search(r"http\S+/welcome/\S+", studio.output)[0])
    check_accessibility(page)
    make_account(page, "chief")

    page.locator(".topbar summary").click()
    page.get_by_role("link", name="People").click()
    page.get_by_role("button", name="Make an invitation link").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    invitation = page.evaluate("navigator.clipboard.readText()")
    check_accessibility(page)

    page.locator(".topbar summary").click()
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("heading", name="Log in")).to_be_visible()
    page.goto(invitation)
    make_account(page, "guest")

    page.goto(f"{studio.url}/account/tokens/")
    page.get_by_label("Name").fill("Nightly script")
    page.get_by_role("button", name="Make a token").click()
    expect(page.locator("#shown-once")).to_have_value(re.compile("swarm_"))
    check_accessibility(page)
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("cell", name="Nightly script", exact=True)).to_be_visible()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("The token is revoked.")).to_be_visible()


def test_the_chosen_theme_outlasts_the_page(studio, page, owner, check_accessibility):
    studio.log_in(page, owner, "/help/")
    check_accessibility(page)
    page.locator(".topbar summary").click()
    page.get_by_role("button", name="Theme: system").click()
    page.get_by_role("button", name="Theme: light").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 24)")


def test_every_agent_colour_is_readable_as_text_and_as_a_fill(studio, page, owner, check_accessibility):
    studio.log_in(page, owner, "/help/")
    samples = "".join(
        f'<p class="agent-{n}" style="color: var(--agent); background: var({ground})">'
        f'An agent’s name <span class="turn-number">turn 12</span></p>'
        for n in range(10)
        for ground in ("--bg", "--surface", "--sunken")
    )
    page.locator("main").evaluate("(main, html) => { main.innerHTML = html }", samples)
    check_accessibility(page)
