"""The run page in a browser, while the run goes on."""

from playwright.sync_api import expect

from runs.models import Memory, Run
from tests.runs.inspector.teams import desk, team, trip
from tests.support.model_server import Fail, Gate, Say, call, delegate, handoff
from tests.support.waiting import wait_for


def chips(page):
    return page.locator(".history .chip bdi")


def text_once_fitted(page):
    """The timeline's ticks depend on its width, which it learns a frame after its lanes have changed."""
    fits = "track => track.firstElementChild.clientWidth === track.clientWidth"
    wait_for(lambda: page.locator(".track").evaluate(fits), "the timeline to fit its track")
    return page.locator("main").inner_text()


def test_a_run_streams_in_and_every_tab_agrees_with_the_finished_page(watch, page, check_accessibility):
    first, last = Gate(), Gate()
    replies = [Say("Looking into it", handoff("flight"), pause=first), *trip()[1:3], Say("Stay here", pause=last)]
    watch(desk(), *replies)
    expect(page.locator(".writing")).to_have_text("Looking into it")
    expect(page.locator(".node.open")).to_have_attribute("data-node", "general")
    first.release()
    expect(chips(page)).to_have_text(["general", "flight", "hotel"])
    expect(page.locator(".run-status")).to_have_text("Running")
    late = page.context.new_page()
    late.goto(page.url)
    expect(late.locator(".writing")).to_have_text("Stay here")
    check_accessibility(late)
    last.release()
    seen = []
    for tab in (page, late, None):
        if tab is None:
            tab = page
            tab.reload()
        expect(tab.locator(".run-status")).to_have_text("Completed")
        seen.append(text_once_fitted(tab))
    assert seen[0] == seen[1] == seen[2]
    assert "60 tokens · $0.0800" in seen[0]


def test_a_lost_socket_catches_up_with_nothing_missing_or_doubled(watch, page, console_errors):
    page.add_init_script(
        """window.WebSocket = class extends WebSocket {
            heard = new Promise(done => this.addEventListener("message", () => done()));
            constructor(url) { super(url); window.socket = this; }
        }"""
    )
    first, last = Gate(), Gate()
    watch(desk(), Say("One two", handoff("flight"), pause=first), *trip()[1:3], Say("Three four", pause=last))
    expect(page.locator(".writing")).to_have_text("One two")
    page.context.set_offline(True)
    page.evaluate("socket.close()")
    expect(page.get_by_text("Reconnecting…")).to_be_visible()
    first.release()
    last.wait_for_caller()
    page.context.set_offline(False)
    expect(page.locator(".writing")).to_have_text("Three four")
    console_errors[:] = [error for error in console_errors if "ERR_INTERNET_DISCONNECTED" not in error]
    with page.expect_websocket():
        page.evaluate("socket.close()")
    page.evaluate("socket.heard")
    expect(page.locator(".writing")).to_have_text("Three four")
    last.release()
    expect(page.locator("article .prose")).to_have_text(["One two", "Flight booked.", "Three four"])
    expect(chips(page)).to_have_text(["general", "flight", "hotel"])


def test_stop_keeps_what_was_written_and_continue_goes_on(watch, page):
    watch(desk(), Say(handoff("flight")), Say("Half a", pause=Gate()), "The whole answer.")
    expect(page.locator(".writing")).to_have_text("Half a")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".run-status")).to_have_text("Cancelled")
    expect(page.locator(".abandoned")).to_have_text("Half a")
    page.get_by_role("button", name="Continue", exact=True).click()
    expect(page.locator("article .prose").last).to_have_text("The whole answer.")
    expect(chips(page)).to_have_text(["general", "flight"])


def test_questions_and_approvals_are_answered_in_the_conversation(watch, page, model, check_accessibility):
    booking = Say(call("book", flight="CA1", ticket=12345678901234567891))
    watch(
        desk(approval=True),
        Say(handoff("flight")),
        Say(call("ask_user", question="Which day?")),
        *[booking] * 3,
        "Done.",
    )
    expect(page.locator("nav .count")).to_have_text("1")
    page.get_by_label("Your answer").fill("Monday")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Refuse…").click()
    page.get_by_label("Reason").fill("Too early")
    page.get_by_role("button", name="Refuse", exact=True).click()
    page.get_by_role("button", name="Change arguments").click()
    offered = page.get_by_label("Arguments").input_value()
    page.get_by_label("Arguments").fill('{"flight": ')
    page.get_by_role("button", name="Approve with these").click()
    expect(page.get_by_role("alert")).to_contain_text("not valid JSON")
    check_accessibility(page)
    page.get_by_label("Arguments").fill(offered.replace("CA1", "CA9"))
    page.get_by_role("button", name="Approve with these").click()
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.locator(".run-status")).to_have_text("Completed")
    expect(page.locator(".tool-call summary", has_text="CA9")).to_contain_text("ticket: 12345678901234567891")
    answers = [
        "Answer by owner Monday",
        "Refused by owner Too early",
        "Approved by owner, with changed arguments",
        "Approved by owner",
    ]
    expect(page.locator(".answer")).to_have_text(answers)
    assert all(text in model.requests[-1].text for text in ("Monday", "Too early", "Booked CA9.", "Booked CA1."))


def test_a_choice_is_made_from_needs_you(played, studio, page, owner, check_accessibility):
    document = team("writer", edges=[{"from": "writer", "to": "sign_off", "kind": "flow"}])
    document["nodes"]["sign_off"] = {"kind": "human", "prompt": "Publish it?", "choices": ["yes", "no"]}
    played(document, "A draft.")
    studio.log_in(page, owner, "/needs-you/")
    expect(page.locator("nav .count")).to_have_text("1")
    check_accessibility(page)
    page.get_by_role("button", name="yes").click()
    expect(page.locator("nav .count")).to_have_count(0)
    page.get_by_role("link", name="Watch the run go on").click()
    expect(page.locator(".answer")).to_have_text("Answer by owner yes")


def test_a_thread_reads_as_one_chat_and_its_memory_can_be_deleted(watch, page, studio, check_accessibility):
    first = watch(desk(), *trip(), "Breakfast is included.")
    expect(page.locator(".run-status")).to_have_text("Completed")
    page.get_by_label("Next message").fill("With breakfast?")
    page.keyboard.press("Enter")
    expect(page.locator(".said")).to_have_text(["Plan my trip.", "With breakfast?"])
    expect(page.locator(".conversation .prose")).to_have_text(["Stay at the Harbour.", "Breakfast is included."])
    expect(chips(page)).to_have_text(["hotel"])
    assert Run.objects.filter(thread=first.thread).count() == 2
    page.get_by_role("tab", name="Memory").click()
    page.get_by_role("link", name="See or delete").click()
    check_accessibility(page)
    page.get_by_role("button", name="Delete seat").click()
    expect(page.get_by_text("Nothing is remembered")).to_be_visible()
    assert not Memory.objects.exists()


def test_side_by_side_delegates_show_who_works_and_who_queues(watch, page, model):
    document = team("boss", "a", "b", edges=[{"from": "boss", "to": to, "kind": "delegate"} for to in "ab"])
    gate = Gate()
    watch(
        document | {"model": model.connect("small", max_calls=1)},
        Say(delegate("a"), delegate("b")),
        Say("One.", gate=gate),
        "Two.",
        "Both.",
    )
    expect(page.locator(".node.open")).to_have_count(2)
    expect(page.get_by_text("Queued for a free slot on small/test-model.")).to_be_visible()
    expect(page.get_by_text("beside 2")).to_be_visible()
    gate.release()
    expect(chips(page)).to_have_text(["boss", "a", "b", "boss"])
    expect(page.locator(".move.return")).to_have_count(2)
    expect(page.locator(".mark.wait")).to_have_count(1)
    expect(page.locator("#run-usage")).to_contain_text("cost unknown")


def test_nothing_that_went_wrong_is_silent(watch, page, check_accessibility):
    watch(
        desk(),
        Fail(503, "Overloaded", headers={"Retry-After": "0"}),
        Say(call("no_such_tool"), reasoning="Private thoughts."),
        Say("Two at once", handoff("flight"), handoff("hotel"), finish="tool_calls"),
        Say("Too lo", finish="length"),
    )
    expect(page.locator(".run-status")).to_have_text("Completed")
    expect(page.locator(".aside b")).to_have_text(["Call failed.", "Invalid call.", "Ignored handoff.", "Cut off."])
    expect(page.locator(".aside").first).to_contain_text("Overloaded")
    expect(page.get_by_text("Private thoughts.")).to_be_hidden()
    page.get_by_text("Reasoning").click()
    expect(page.get_by_text("Private thoughts.")).to_be_visible()
    check_accessibility(page)
