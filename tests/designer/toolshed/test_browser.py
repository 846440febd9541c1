import shlex

from playwright.sync_api import expect

from designer import actions as teams
from designer.toolshed import consent
from tests.designer.toolshed.teams import KEY, orders_team
from tests.support.mcp_server import COMMAND


def test_admin_sets_up_tools_and_agrees_to_a_shared_team(page, studio, staff, owner, check_accessibility):
    studio.log_in(page, staff, "/secrets/")
    page.get_by_label("Name").fill("KEY")
    page.get_by_label("Host", exact=True).fill("api.test")
    page.get_by_label("Value").fill(KEY)
    page.get_by_role("button", name="Save secret").click()
    expect(page.get_by_role("cell", name="{secret.KEY}")).to_be_visible()
    check_accessibility(page)

    tabs = page.get_by_role("navigation", name="What tools may use")
    tabs.get_by_role("link", name="Allowed hosts").click()
    page.get_by_label("Host", exact=True).fill("wiki.test")
    page.get_by_role("button", name="Allow", exact=True).click()
    expect(page.get_by_text("wiki.test", exact=True)).to_be_visible()
    check_accessibility(page)

    tabs.get_by_role("link", name="MCP servers").click()
    page.get_by_role("link", name="Add a server").click()
    page.get_by_label("Name", exact=True).fill("<b>shop</b>")
    page.get_by_label("Command or URL").fill(shlex.join(COMMAND))
    page.get_by_label("owner").check()
    check_accessibility(page)
    page.get_by_role("button", name="Save server").click()
    expect(page.get_by_text("Admins and owner")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("button", name="Test <b>shop</b>").click()
    expect(page.get_by_text("Adds two numbers.")).to_be_visible()
    check_accessibility(page)

    team = teams.create_team(owner, orders_team(), publish=True)
    teams.share(team, owner, "staff")
    page.goto(f"{studio.url}{consent.page_url(team.published)}?next=/secrets/")
    check_accessibility(page)
    page.get_by_role("button", name="Agree to these tools").click()
    expect(page.get_by_role("button", name="Withdraw")).to_be_visible()
