import re

from django.contrib.sessions.models import Session
from playwright.sync_api import expect


def test_a_studio_with_no_passwords_is_entered_through_the_provider(make_studio, provider, page, check_accessibility):
    provider.knows("ada", email="ada@example.com", email_verified=True, groups=["ops"])
    provider.knows("eve", email="eve@example.org", email_verified=True, groups=["ops"])
    studio = make_studio(provider.variables(passwords="off", name="Acme", domains="example.com", admin_groups="ops"))
    assert "/welcome/" not in studio.output
    # The provider's page asks a public host for its styles.
    page.context.route(re.compile("^https://"), lambda route: route.fulfill(content_type="text/css", body=""))
    page.context.route("**/favicon.ico", lambda route: route.fulfill(status=204))

    def at_the_provider(tab, subject):
        tab.get_by_placeholder("sub").fill(subject)
        tab.get_by_role("button", name="Authorize").click()

    page.goto(f"{studio.url}/people/")
    expect(page.get_by_label("Password")).to_have_count(0)
    page.get_by_role("link", name="Log in with Acme").click()
    at_the_provider(page, "eve")
    expect(page.get_by_text("eve@example.org is not in a domain")).to_be_visible()
    check_accessibility(page)

    page.goto(f"{studio.url}/people/")
    page.get_by_role("link", name="Log in with Acme").click()
    at_the_provider(page, "ada")
    expect(page.get_by_role("row", name="ada@example.com")).to_contain_text("Admin")
    expect(page.get_by_text("Invite someone")).to_have_count(0)

    page.goto(f"{studio.url}/account/tokens/")
    page.get_by_label("Name").fill("Typed before the login ended")
    Session.objects.all().delete()
    page.get_by_label("Name").press("Enter")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="in a new tab").click()
    at_the_provider(opened.value, "ada")
    opened.value.wait_for_url("**/teams/")
    page.get_by_role("button", name="I have logged in").click()
    page.get_by_role("button", name="Send it now").click()
    expect(page.get_by_text("Typed before the login ended")).to_be_visible()
