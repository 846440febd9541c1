"""The run page and Needs you say what happened, also where that is not the ordinary thing."""

import threading

import pytest
from playwright.sync_api import expect

from designer.actions import freeze, save_draft
from designer.connections.actions import set_cap
from runs.actions import cancel_run, fork_run
from runs.inspector.compare import compare
from runs.models import Run
from runs.store import log
from swarmstudio.engine.forks import Change
from tests.runs.inspector.teams import desk, passing, swarm, team
from tests.runs.inspector.test_view import latest, rows_of
from tests.support.model_server import Fail, Gate, Say, call, handoff

BOOKING = [Say(handoff("flight")), Say(call("book", flight="CA123"))]


def flows(*pairs):
    return [{"from": pair[0], "to": pair[1], "kind": "flow"} for pair in pairs]


def test_the_total_is_a_lower_bound_once_a_call_gave_no_reply(played):
    rows = rows_of(played(desk(), Say(handoff("flight")), Fail(401, "No.")))
    assert [row["usage"]["input"] for row in latest(rows, "progress")] == [10, None]
    assert latest(rows, "run")[0]["usage"]["partial"]


@pytest.mark.parametrize(("cap", "limits"), [(0.03, {}), (None, {"max_cost": 0.03})])
def test_the_monthly_cap_is_told_from_the_teams_limit(played, owner, cap, limits):
    set_cap(owner, cap)
    (row,) = latest(rows_of(played(swarm("a", "b", limits=limits), *passing(*"bab"))), "run")
    assert (row["reason"], row["capped"]) == ("max_cost", cap is not None)


def test_timing_of_side_by_side_branches_does_not_part_two_paths(played, model):
    def run_with_first(early, then):
        begun = threading.Event()

        def reply(seen):
            name = seen.system.partition("You are ")[2][0]
            if name == then:
                begun.set()
            elif name in "ab" and name != early:
                assert begun.wait(30)
            return f"I am {name}."

        model.answer(reply)
        return played(team(*"sabcd", edges=flows("sa", "sb", "ac", "bd")))

    one, other = run_with_first("a", "c"), run_with_first("b", "d")
    assert (one.node_history, other.node_history) == (list("sabcd"), list("sabdc"))
    comparison = compare(one, other)
    assert (comparison.parting, comparison.first_difference) == (None, None)


def test_an_answer_that_did_not_count_says_why(played, owner, client):
    client.force_login(owner)
    approved, stopped = (played(desk(approval=True), *BOOKING) for _ in range(2))

    def dropped(run, **answer):
        return client.post(f"/api/v1/runs/{run.id}/answer", {"id": "q1", **answer}, "application/json").json()[
            "dropped"
        ]

    cancel_run(stopped, owner)
    assert dropped(approved, approve=True) is None
    assert "already approved by owner" in dropped(approved, approve=False)
    assert "was stopped" in dropped(stopped, approve=True)


def test_forks_and_approvals_in_a_browser(played, model, owner, studio, page, show):
    inner = team("x", "y", edges=[{"from": "x", "to": "y"}])
    document = team("first", "last", edges=flows(("first", "inner"), ("inner", "last")))
    document["nodes"]["inner"] = {"kind": "team", **inner}
    source = played(document, "One.", Say("Two.", handoff("y")), "Three.", "Before the fork.")
    save_draft(source.team, owner, team("first", "last", edges=flows(("first", "last"))), source.team.revision)
    source.team.refresh_from_db()
    model.script("After the fork.")
    fork = fork_run(source, owner, Change(turn=4, redo=True), freeze(source.team, owner))
    show(fork)
    card = page.get_by_role("article", name="Turn 4, last")
    expect(card).to_contain_text("After the fork.")
    assert card.inner_text().index("Forked here") < card.inner_text().index("After the fork.")

    waiting = played(desk(approval=True), *BOOKING, "Booked.")
    show(waiting)
    page.get_by_role("button", name="Change arguments").click()
    page.get_by_label("Arguments").fill('{"flight": "BA9"}')
    page.get_by_role("tab", name="Usage").click()
    page.get_by_role("tab", name="Conversation").click()
    expect(page.get_by_label("Arguments")).to_have_value('{"flight": "BA9"}')
    page.reload()
    expect(page.get_by_label("Arguments")).to_have_value('{"flight": "BA9"}')

    other = page.context.new_page()
    other.goto(f"{studio.url}/needs-you/")
    other.get_by_role("button", name="Refuse…").click()
    page.get_by_role("button", name="Approve with these").click()
    expect(page.get_by_text("Booked.", exact=True)).to_be_visible()
    assert [event.result for event in log.read(waiting.id) if event.type == "tool_finished"] == ["Booked BA9."]
    other.get_by_role("button", name="Refuse", exact=True).click()
    expect(other.get_by_role("alert")).to_contain_text("already approved")
    expect(other.get_by_text("Answered.")).to_be_hidden()


def test_a_silent_model_and_a_restart_are_named_and_back_shows_the_latest_message(watch, studio, page):
    silence, again = Gate(), Gate()
    watch(team("a"), Say("Never sent.", gate=silence), Say("First answer.", pause=again), "Second answer.")
    card = page.get_by_role("article", name="Turn 1, a")
    silence.wait_for_caller()
    expect(card).to_contain_text("waiting for the model")
    studio.restart()
    expect(card).to_contain_text("Its worker was shut down, so the call is made again.")
    expect(card.locator(".writing")).to_have_text("First answer.")
    expect(card).to_contain_text("interrupted here")
    again.release()
    expect(page.locator(".run-status")).to_have_text("Completed")

    page.get_by_label("Next message").fill("And then?")
    page.get_by_role("button", name="Send").dblclick()
    expect(page.get_by_text("Second answer.")).to_be_visible()
    assert Run.objects.count() == 2
    page.go_back()
    expect(page.locator("h1")).to_contain_text("Plan my trip.")
    expect(page.get_by_text("And then?")).to_be_visible()
