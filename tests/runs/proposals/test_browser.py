from playwright.sync_api import expect

from designer.actions import create_team
from runs.evals.actions import add_cases
from runs.evals.cases.case import Case
from runs.proposals import guide
from tests.runs.routing.conftest import DESK
from tests.support.model_server import Say, handoff

CHANGE = """remove: [research]
nodes:
  reception: {prompt: "You greet readers, and hand each one to the right colleague."}
  events: {prompt: You book readings.}
edges: [{from: reception, to: events, when: The visitor asks what is on.}]
"""


def test_a_team_is_described_then_changed_and_undo_takes_the_change_back(
    studio, page, check_accessibility, model_server, owner
):
    model_server.connect(default=True)
    model_server.script(guide.EXAMPLE, CHANGE)
    studio.log_in(page, owner, "/teams/")
    page.get_by_role("button", name="Describe a team").click()
    page.get_by_label("What should the team do?").fill("A library's desk")
    check_accessibility(page)
    page.get_by_role("button", name="Write it").click()
    expect(page.locator(".box.added")).to_have_count(3)
    assert owner.teams.get().document["nodes"] == {}
    page.get_by_role("button", name="Accept").click()
    expect(page.locator("#team-name")).to_have_text("Library desk")

    page.get_by_role("button", name="Describe…").click()
    page.get_by_label("What should change?").fill("Events in place of research")
    page.get_by_role("button", name="Write it").click()
    for name, mark in {"events": "added", "research": "removed", "reception": "changed"}.items():
        expect(page.locator(f"[data-proposed={name}]")).to_contain_text(mark)
    expect(page.locator(".proposed-change del").first).to_have_text("visitors")
    check_accessibility(page)
    page.get_by_role("button", name="Accept").click()
    expect(page.locator("[data-node=events]")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("[data-node=research]")).to_be_visible()
    expect(page.get_by_text("Draft, saved")).to_be_visible()
    team = owner.teams.get()
    assert (list(team.document["nodes"]), team.published) == (["reception", "loans", "research"], None)


def test_a_failed_eval_leads_to_a_fix_with_an_eval_of_its_own(studio, page, model_server, owner):
    def answer(seen):
        if "You design teams" in seen.system:
            return "nodes: {desk: {prompt: You greet. Rooms go to hotel.}}"
        return Say(handoff("hotel" if "Rooms go" in seen.system else "flight")) if "You greet" in seen.system else "Ok."

    model_server.connect(default=True)
    model_server.answer(answer)
    team = create_team(owner, DESK, publish=True)
    add_cases(team, [Case(task=f"Room {letter}", route="desk -> hotel") for letter in "ABCD"])
    studio.log_in(page, owner, f"/teams/{team.id}/evals/")
    page.get_by_label("Times to run each case").fill("1")
    page.get_by_role("button", name="Start the eval").click()
    page.get_by_role("link", name="Suggest a fix").click()
    page.get_by_role("button", name="Suggest a fix").click()
    expect(page.locator(".proposal .card")).to_contain_text("Better", timeout=60_000)
    expect(page.locator(".proposal .facts")).to_contain_text("The draft0 of 6 passed (0% to 39%)With the fix6 of 6")
    page.get_by_role("button", name="Discard").click()
    expect(page.locator(".proposal")).to_have_count(0)
    team.refresh_from_db()
    assert (team.document, team.published.number, team.proposals.count()) == (DESK, 1, 0)
