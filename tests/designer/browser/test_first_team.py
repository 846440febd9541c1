"""From nothing to a running swarm."""

from playwright.sync_api import expect

from designer import actions
from designer.models import Team
from designer.toolshed.actions import save_secret
from runs.models import Run
from tests.designer.browser.conftest import Designer
from tests.designer.teams import desk, empty
from tests.support.model_server import Gate, Say, handoff

AGENTS = {"general": "You plan trips.", "flight": "You find seats.", "hotel": "You find rooms."}


def test_a_routed_swarm_of_three_runs_within_15_clicks_or_drags(design, page):
    designer = design(empty())
    page.evaluate("window.presses = 0; addEventListener('pointerdown', () => window.presses++, true)")

    for name, prompt in AGENTS.items():
        designer.press("+ Agent")
        page.keyboard.type(name)
        designer.field("Prompt").click()
        page.keyboard.insert_text(prompt)
    for source, target in [("general", "flight"), ("flight", "hotel"), ("hotel", "general"), ("flight", "general")]:
        designer.connect(source, target)
        page.keyboard.insert_text(f"It is a matter for {target}.")
    designer.press("Run")
    page.keyboard.insert_text("A week in Oslo")
    page.keyboard.press("Enter")

    expect(page.locator(".try-run .badge").first).to_have_text("Completed")
    assert len(AGENTS) < page.evaluate("window.presses") <= 15
    assert Run.objects.get().node_history == ["general", "flight", "hotel"]
    assert designer.saved()["edges"][3] == {"from": "flight", "to": "general", "when": "It is a matter for general."}
    expect(page.get_by_text("No language model was asked: it only walks the edges.")).to_be_visible()


def test_each_handoff_of_a_team_built_in_the_forms_shows_before_the_run_ends(studio, page, owner, model_server):
    model, gates = model_server.connect(), [Gate(), Gate(), Gate()]
    model_server.script(
        Say(handoff("flight", "Find a seat."), gate=gates[0]),
        Say(handoff("hotel", "Now a room."), gate=gates[1]),
        Say("All booked.", gate=gates[2]),
    )
    studio.log_in(page, owner, "/")
    page.get_by_role("button", name="New team").click()
    page.get_by_label("Team name").fill("Trips")
    designer = Designer(page, Team.objects.get())
    designer.field("Model").fill(model)
    designer.press("Add the first agent")
    for name, prompt in AGENTS.items():
        designer.field("Name").fill(name)
        designer.field("Prompt").fill(prompt)
        if name != "hotel":
            designer.pick("+ Connect to…", "A new agent")
    designer.press("Run")
    page.get_by_label("Task", exact=True).fill("A week in Oslo")
    designer.press("Start")

    for taken, (gate, name, message) in enumerate(zip(gates, AGENTS, ["", "Find a seat.", "Now a room."], strict=True)):
        gate.wait_for_caller()
        expect(page.locator(".box.active")).to_have_attribute("data-node", name)
        expect(page.locator(".wires .taken")).to_have_count(taken)
        expect(page.locator(".try-run")).to_contain_text(message)
        assert Run.objects.get().status == "running"
        gate.release()

    expect(page.locator(".try-run")).to_contain_text("All booked.")
    expect(page.locator(".box.active")).to_have_count(0)
    assert all(prompt in seen.system for prompt, seen in zip(AGENTS.values(), model_server.requests, strict=True))

    model_server.answer(lambda seen: "Breakfast is included.")
    page.get_by_label("Task", exact=True).fill("And breakfast?")
    designer.press("Reply")
    expect(page.locator(".try-run")).to_contain_text("Breakfast is included.")
    assert Run.objects.values("thread").distinct().count() == 1
    assert "You find rooms." in model_server.requests[-1].system


def test_a_swarm_is_built_changed_and_run_with_the_keyboard_alone(design, page):
    designer, keys = design(empty()), page.keyboard

    def tab_to(locator, key="Tab"):
        for _ in range(60):
            if locator.evaluate("element => element === document.activeElement"):
                return
            keys.press(key)
        raise AssertionError(f"Tab never reaches {locator}")

    tab_to(designer.button("+ Agent"))
    keys.press("Enter")
    for name, prompt in AGENTS.items():
        keys.type(name)
        tab_to(designer.field("Prompt"))
        keys.insert_text(prompt)
        keys.press("Escape")
        expect(designer.node(name)).to_be_focused()
        keys.press("a")
    keys.press("Escape")
    keys.press("Delete")
    expect(designer.node("agent")).to_have_count(0)

    for source, downs in [("general", 0), ("flight", 1)]:
        tab_to(designer.node(source))
        keys.press("c")
        for _ in range(downs):
            keys.press("ArrowDown")
        keys.press("Enter")
        keys.insert_text("It is their matter.")
        keys.press("Escape")
    before = designer.saved()["layout"]["flight"]
    keys.press("ArrowDown")
    assert designer.saved()["layout"]["flight"] == [before[0], before[1] + 10]
    keys.press("Control+z")
    assert designer.saved()["layout"]["flight"] == before

    tab_to(designer.label("flight", "hotel"))
    keys.press("Enter")
    expect(designer.field("When")).to_be_focused()
    keys.press("Control+Enter")
    keys.insert_text("A week in Oslo")
    keys.press("Enter")

    expect(page.locator(".try-run .badge").first).to_have_text("Completed")
    assert Run.objects.get().node_history == ["general", "flight", "hotel"]


def test_a_template_offers_its_sample_and_a_waiting_run_is_answered_in_place(studio, page, owner, check_accessibility):
    studio.log_in(page, owner, "/")
    check_accessibility(page)
    page.get_by_label("Search teams and templates").fill("crew")
    expect(page.locator(".tile svg")).to_have_count(1)
    page.get_by_role("button", name="Research crew").click()
    page.get_by_role("button", name="+ Human step").click()
    designer = Designer(page, Team.objects.get())
    designer.field("Choices").fill("Ship it\nRedo")
    designer.connect("reviewer", "human_step")

    designer.press("Run")
    expect(page.get_by_label("Task", exact=True)).not_to_be_empty()
    page.locator(".composer").get_by_label("topic").fill("Tides")
    designer.press("Start")
    expect(designer.button("Ship it")).to_be_visible()
    check_accessibility(page)
    designer.press("Ship it")

    expect(page.locator(".try-run .badge").first).to_have_text("Completed")
    assert Run.objects.get().node_history == ["researcher", "writer", "reviewer", "human_step"]


def test_a_shared_team_gets_a_secret_only_after_its_user_agrees(
    studio, page, owner, teammate, model_server, console_errors
):
    tool = {"kind": "http", "url": f"{model_server.root}/seats", "headers": {"X-Key": "{secret.SEATS}"}}
    document = desk() | {"model": model_server.connect(), "tools": {"seats": tool}}
    document["nodes"]["flight"]["tools"] = ["seats"]
    team = actions.create_team(owner, document)
    actions.share(team, owner, "teammate", can_edit=True)
    save_secret(teammate, "SEATS", "127.0.0.1", "a secret for the test")
    model_server.script("No seat is needed.")
    studio.log_in(page, teammate, team.get_absolute_url())
    designer = Designer(page, team)

    designer.press("Run")
    page.keyboard.insert_text("Do I need a seat?")
    designer.press("Start")
    with page.expect_popup() as opened:
        page.get_by_role("alert").get_by_role("link").click()
    assert not Run.objects.exists()
    with opened.value.expect_navigation():
        opened.value.get_by_role("button", name="agree").click()
    designer.press("Start")

    expect(page.locator(".try-run")).to_contain_text("No seat is needed.")
    assert all("403" in error for error in console_errors)
    console_errors.clear()
