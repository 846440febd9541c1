import httpx
from playwright.sync_api import expect

from runs.guests import messages, tokens
from runs.models import Run
from tests.runs.guests.conftest import desk
from tests.support.waiting import wait_for


def test_an_owner_sets_a_team_up_an_approver_approves_and_the_guest_is_erased(
    studio, make_team, owner, teammate, page, check_accessibility
):
    document = desk(approvers=["teammate"]) | {"slug": "desk"}
    document["tools"]["orders"] = {"kind": "http", "url": "https://shop.example/", "headers": {"Key": "{secret.KEY}"}}
    document["nodes"]["a"]["tools"].append("orders")
    team = make_team(document)
    studio.log_in(page, owner, "/teams/desk/use/")
    expect(page.locator("#secrets")).to_contain_text("cannot start until it has KEY")
    page.get_by_label("Host", exact=True).fill("shop.example")
    page.get_by_label("Value", exact=True).fill("the-teams-own")
    check_accessibility(page)
    page.get_by_role("button", name="Save secret").click()
    page.get_by_role("link", name="Look at the tools and agree").click()
    page.get_by_role("button", name="Agree to these tools").click()
    page.get_by_label("What will use it").fill("Website")
    page.get_by_role("button", name="Make a team token").click()
    headers = {"Authorization": f"Bearer {page.get_by_label('Copy this token').input_value()}"}

    with httpx.Client(base_url=f"{studio.url}/api/v1", headers=headers) as site:
        run = site.post("/runs", json={"team": "desk", "task": "refund", "guest": "ann"}).json()
        guest = tokens.guest_for(site.post("/teams/desk/guest-tokens", json={"guest": "ann"}).json()["token"])
    wait_for(Run.objects.filter(status="waiting").exists)
    assert messages.send(guest, "Anyone there?", source="chat", thread=run["thread"]).how == "kept"

    page.goto(f"{studio.url}/runs/{run['id']}/")
    expect(page.get_by_text("This is for teammate to answer.")).to_be_visible()
    expect(page.get_by_role("button", name="Approve", exact=True)).to_be_hidden()

    studio.log_in(page, teammate, "/needs-you/")
    page.get_by_role("link", name="refund", exact=True).click()
    page.get_by_role("button", name="Approve", exact=True).wait_for()
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()
    expect(page.get_by_text("The guest has since written: Anyone there?")).to_be_visible()
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.locator(".run-status")).to_have_text("Completed")
    wait_for(Run.objects.filter(task="Anyone there?", status="completed", thread=run["thread"]).exists)

    studio.log_in(page, owner, f"/teams/{team.id}/use/")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("The guest’s id").fill("ann")
    page.get_by_role("button", name="Erase", exact=True).click()
    expect(page.get_by_text("Erased 2 runs")).to_be_visible()
