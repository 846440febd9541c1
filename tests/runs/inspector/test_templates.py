"""Guards, state and fans on the pages, in runs of the two templates that have them."""

import json
import re

import pytest
from playwright.sync_api import expect

from designer import gallery
from tests.support.model_server import Fail, Say, call, handoff

CUSTOMER = {"customer": "c-1001"}
SEAT_CHANGE = (
    Say('{"topic": "seats"}'),
    Say(call("verify_booking", code="K7Q2LM")),
    Say(handoff("seats")),
    Say(call("change_seat", seat="12A")),
    Say("You now sit in 12A."),
)


@pytest.fixture
def desk(played):
    return lambda *replies: played(gallery.find("airline-desk").document, *replies, inputs=CUSTOMER)


@pytest.fixture
def research(played, model):
    """Deep research on some questions, of which those that are `failing` fail."""

    def play(count, failing):
        document = json.loads(json.dumps(gallery.find("deep-research").document))
        document["limits"]["max_items"] = count
        del document["nodes"]["planner"]["output_schema"]["properties"]["questions"]["maxItems"]

        def answer(seen):
            sent = json.dumps(seen.body)
            if "You plan research" in sent:
                return Say(json.dumps({"questions": [f"What about part {n}?" for n in range(1, count + 1)]}))
            if "You write research reports" in sent:
                return Say("The report.")
            number = int(re.search(r"this question: What about part (\d+)", sent)[1])
            return Fail(400, "No such page") if number in failing else Say(f"Finding {number}.")

        model.answer(answer)
        return played(document)

    return play


def test_the_state_follows_the_turns_and_a_guard_shows_its_verdict(desk, show, page, check_accessibility):
    run = desk(*SEAT_CHANGE)
    show(run)
    expect(page.locator('article[data-turn="1"] .saved')).to_contain_text(["state.booking", "state.free_seats"])
    page.get_by_text("Guard on_topic passed the message").click()
    page.get_by_role("article", name="Guard on_topic").get_by_role("button", name="What it saw").click()
    expect(page.get_by_role("dialog")).to_contain_text("You sort the messages")
    page.keyboard.press("Escape")

    page.get_by_role("tab", name="State").click()
    booking = page.get_by_role("region", name="booking")
    expect(booking).to_contain_text('"verified": false')
    page.locator('.history [data-turn="2"]').click()
    expect(booking).to_contain_text("set in turn 1")
    expect(booking).to_contain_text("SW204")
    check_accessibility(page)
    page.goto(page.url.split("?")[0] + "?tab=state&at=3")
    expect(booking).to_contain_text("as the run began")

    blocked = desk(Say('{"topic": "other"}'))
    page.goto(page.url.split("/runs/")[0] + blocked.get_absolute_url())
    expect(page.locator("#run-status")).to_contain_text("Blocked")
    expect(page.locator(".guard-card")).to_contain_text("The person was told: I can only help with your flights")
    expect(page.locator('.node[data-node="on_topic"]')).to_contain_text("guard · blocked")
    check_accessibility(page)


def test_a_hundred_items_read_as_one_fan(research, show, page, check_accessibility):
    run = research(100, failing={40})
    show(run)
    expect(page.locator(".history .chip")).to_have_text(["1planner", "2–102researcher100 items", "103writer"])
    expect(page.locator(".lane-names li")).to_have_text(["planner", "researcher", "no_answer", "writer"])
    expect(page.locator(".numbers").first).to_have_text("100 items")
    fan = page.get_by_role("region", name="researcher, for each of 100 items")
    expect(fan).to_contain_text("99 done · 1 failed")
    expect(fan.locator(".fan-item")).to_have_count(7)
    expect(page.locator(".fan + .move")).to_contain_text("flows to writer")
    expect(page.locator('article[data-turn="103"]')).to_contain_text("joins 100 turns")

    page.locator('.node[data-node="no_answer"]').click()
    expect(fan.locator(".fan-item[open]")).to_contain_text(
        re.compile("part 40.*No such page.*flows to no_answer.*could not be researched", re.S)
    )
    check_accessibility(page)
    fan.get_by_role("button", name="Show more items").click()
    fan.get_by_text("What about part 100?").click()
    expect(fan).to_contain_text("Finding 100.")


def test_an_item_that_waits_for_a_person_is_open_however_far_down_the_list(watch, page):
    ask = {"from": "say", "to": "ask", "kind": "flow", "if": {"equals": "9"}}
    done = {"from": "say", "to": "END", "kind": "flow", "if": "otherwise"}
    each = {"from": "start", "to": "crew", "kind": "flow", "each": list(range(1, 11))}
    crew = {
        "say": {"kind": "reply", "text": "{item}"},
        "ask": {"kind": "human", "prompt": "Is {item} right?", "choices": ["Yes"]},
    }
    nodes = {"start": {"kind": "reply", "text": "Go"}, "crew": {"kind": "team", "nodes": crew, "edges": [ask, done]}}
    watch({"name": "Ten", "nodes": nodes, "edges": [each]})

    expect(page.locator(".fan > header")).to_contain_text("9 done · 1 waiting")
    expect(page.locator(".fan-item[open]")).to_contain_text("Is 9 right?")
    page.get_by_role("button", name="Yes").click()
    expect(page.locator(".fan > header")).to_contain_text("10 done")


def test_compare_folds_a_fan_and_shows_guards_and_state(research, desk, client, owner):
    client.force_login(owner)
    one, other = research(5, failing=()), research(5, failing={2})
    text = client.get(f"/runs/{one.id}/compare/?with={other.id}").text
    assert "6 turns on the items of a list</b> · 2 differ" in text
    assert "Item 2: What about part 2?" in text

    passed, blocked = desk(*SEAT_CHANGE), desk(Say('{"topic": "other"}'))
    sides = client.get(f"/runs/{passed.id}/compare/?with={blocked.id}").context["comparison"].sides
    assert [(verdict.node, verdict.passed) for side in sides for verdict in side.verdicts] == [
        ("on_topic", True),
        ("on_topic", False),
    ]
    assert [name for name, _ in sides[0].entries[0].calls] == ["verify_booking", "seat_map", "transfer_to_seats"]
    assert "Your turn." in sides[0].entries[0].calls[-1][1]
    assert [json.loads(dict(side.variables)["booking"])["verified"] for side in sides] == [True, False]


def test_the_review_queue_shows_a_verdict_and_reaches_the_turn_after_a_fan(research, desk, client, staff):
    client.force_login(staff)
    fanned, blocked = research(10, failing={7}), desk(Fail(400, "No such model"))

    queue = client.get(f"/review/queue/?run={fanned.id}")
    items = {item.partition(":")[0] for _, _, item, _ in queue.context["turns"]}
    assert items == {"", "Item 1", "Item 2", "Item 3", "Item 7"}
    assert (queue.context["turns"][-1][0].node, queue.context["more_turns"]) == ("writer", 6)
    assert re.search("Blocked.*on_topic.*No such model", client.get(f"/review/queue/?run={blocked.id}").text)
    listed = client.get("/review/runs/").text
    assert re.search(r"researcher</bdi><span[^>]*>×\d", listed)
    assert "Blocked before its first turn" in listed
