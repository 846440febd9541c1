import pytest
from playwright.sync_api import expect

from designer import actions
from runs.actions import start_run
from tests.designer.browser.conftest import Designer
from tests.support.model_server import Say, handoff

DESK = {
    "name": "Desk",
    "nodes": {"front": {"prompt": "Greet people."}, "cards": {"prompt": "You know cards."}},
    "edges": [{"from": "front", "to": "cards", "when": "It is about a card."}],
}


def test_examples_are_typed_an_encoder_is_chosen_and_the_pages_say_who_decided(
    studio, page, staff, model_server, embedding_server, check_accessibility
):
    model_server.connect(default=True)
    model_server.answer(lambda seen: "Done." if "You know cards" in seen.system else Say(handoff("cards")))
    encoder = embedding_server.connect(chosen=False)
    team = actions.create_team(staff, DESK)
    studio.log_in(page, staff, team.get_absolute_url())
    designer = Designer(page, team)
    designer.label("front", "cards").click()
    designer.field("Examples").fill("I lost my credit card\n\nMy PIN ↵ is blocked\n")
    assert designer.saved()["edges"][0]["examples"] == ["I lost my credit card", "My PIN\nis blocked"]
    expect(designer.checks.get_by_role("link", name="Fetch an encoder")).to_be_visible()

    designer.checks.get_by_role("link", name="Fetch an encoder").click()
    expect(page.get_by_role("button", name="Fetch the built-in encoder")).to_be_in_viewport()
    check_accessibility(page)
    page.get_by_label("an embedding model on a connection").fill(encoder)
    page.get_by_role("button", name="Use this encoder").click()
    expect(page.locator("#encoder")).to_contain_text(f"The studio uses {encoder}")

    version = actions.freeze(team, staff, team.document)
    for task, said in [
        ("Who wrote Emma?", "Left to the model. The message is unlike every example."),
        ("I lost my credit card today", "Routed by examples. Nearest example, for cards: I lost my credit card"),
    ]:
        run = start_run(staff, version, task)
        page.goto(f"{studio.url}/runs/{run.id}/")
        expect(page.get_by_text(said)).to_be_visible()
        expect(page.locator(".badge.completed").first).to_be_visible()
    assert len(model_server.requests) == 3

    page.goto(f"{studio.url}/teams/{team.id}/insights/")
    expect(page.locator(".stat", has_text="routed by examples")).to_contain_text("50%")


@pytest.mark.real_model
def test_the_button_has_a_worker_fetch_the_built_in_encoder_which_routes_across_languages(studio, page, staff):
    studio.log_in(page, staff, "/models/")
    page.get_by_role("button", name="Fetch the built-in encoder").click()
    expect(page.locator("#encoder")).to_contain_text("The studio uses the built-in encoder", timeout=170_000)

    edges = [DESK["edges"][0] | {"examples": ["I lost my credit card", "Can you raise my limit?"]}]
    version = actions.create_team(staff, DESK | {"edges": edges}, publish=True).published
    page.goto(f"{studio.url}/runs/{start_run(staff, version, '我的信用卡丢了', model='dry-run').id}/")
    expect(page.get_by_text("Routed by examples. Nearest example, for cards: I lost my credit card")).to_be_visible()
