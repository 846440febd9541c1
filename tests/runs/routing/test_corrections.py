import json
from datetime import timedelta

import pytest
from django.template.loader import render_to_string
from django.utils import timezone

from designer import examples
from designer.actions import create_team, publish, replace_draft, save_draft, share
from runs.actions import delete_run
from runs.evals import actions as evals
from runs.evals.running.plan import Plan
from runs.guests.erasing import erase_guest
from runs.models import Run
from runs.review import actions as review
from runs.routing import corrections
from runs.routing.corrections import correct
from swarmstudio.errors import Refused
from swarmstudio.jobs.runner import JobRunner
from tests.runs.api.conftest import Api, error
from tests.runs.routing.conftest import DESK, examples_of
from tests.support.model_server import Say, handoff
from tests.support.runs import finish
from tests.support.waiting import wait_for

ROOM = "A room for two"


def cases_of(team):
    return [saved.case.document() for saved in team.cases.all()]


def test_a_correction_adds_one_case_and_one_example_however_often_it_is_sent(wrong_run, team, owner):
    api, run = Api(owner), wrong_run()
    first, second = (api.post(f"/runs/{run.id}/corrections", {"turn": 1, "next": "hotel"}) for _ in range(2))
    assert (first.status_code, first.json()["example"], second.json()) == (201, ROOM, first.json())
    assert cases_of(team) == [{"task": ROOM, "route": "desk -> hotel", "required_agents": ["hotel"]}]
    assert examples_of(team) == {"hotel": [ROOM]}
    assert (team.revision, json.loads(team.published.document)) == (2, DESK)

    assert api.get(f"/runs/{run.id}/corrections").json()["items"] == [first.json()]
    assert api.delete(f"/runs/{run.id}/corrections/{first.json()['id']}").status_code == 204
    assert (cases_of(team), examples_of(team)) == ([], {})


def test_it_stays_corrected_and_the_model_is_not_asked(wrong_run, run_now, model, embedding_server, team, owner):
    embedding_server.connect()
    correct(wrong_run(), owner, 1, "hotel")
    team.refresh_from_db()
    model.requests.clear()
    assert run_now(owner, publish(team, owner), ROOM).node_history == ["desk", "hotel"]
    assert ["You lodge" in seen.system for seen in model.requests] == [True]


def test_a_change_of_mind_moves_the_example_and_replaces_the_case(wrong_run, team, owner):
    correct(wrong_run(), owner, 1, "hotel")
    correct(wrong_run(), owner, 1, "desk")
    assert examples_of(team) == {"desk": [ROOM]}
    assert [case["route"] for case in cases_of(team)] == ["desk -> desk"]


def test_taking_it_back_returns_a_typed_example_to_where_it_was(wrong_run, team, owner):
    save_draft(team, owner, examples.placed(DESK, "desk", {ROOM: "flight"}), team.revision)
    correction = correct(wrong_run(), owner, 1, "Hotel")
    assert examples_of(team) == {"hotel": [ROOM]}
    corrections.withdraw(correction, owner)
    assert examples_of(team) == {"flight": [ROOM]}


@pytest.mark.parametrize(
    ("turn", "next", "cause"),
    [(3, "hotel", "no turn 3"), (1, "spa", "It has: flight, hotel, desk"), (2, "hotel", "flight has no route to")],
)
def test_a_route_that_the_team_cannot_take_is_refused_and_nothing_is_stored(wrong_run, team, owner, turn, next, cause):
    with pytest.raises(Refused, match=cause):
        correct(wrong_run(), owner, turn, next)
    assert (cases_of(team), examples_of(team)) == ([], {})


def test_a_viewer_cannot_correct_even_their_own_run(run_now, model, team, owner, teammate):
    share(team, owner, "teammate")
    run = run_now(teammate, team.published, ROOM)
    assert error(Api(teammate).post(f"/runs/{run.id}/corrections", {"turn": 1, "next": "hotel"})) == (404, "not_found")


def test_a_nested_open_swarm_gets_an_edge_for_the_example(run_now, model, owner):
    inner = {"kind": "team", "handoffs": "any", "nodes": DESK["nodes"]}
    run = run_now(owner, {"name": "Outer", "model": DESK["model"], "nodes": {"trips": inner}}, ROOM)
    assert correct(run, owner, 1, "hotel").case.case.route == "trips/desk -> trips/hotel"
    run.team.refresh_from_db()
    assert run.team.document["nodes"]["trips"]["edges"] == [{"from": "desk", "to": "hotel", "examples": [ROOM]}]


def test_other_words_take_the_place_of_a_private_message(wrong_run, team, owner):
    correct(wrong_run("A room for Ada, card 4111"), owner, 1, "hotel", text="A room,\nplease")
    assert (examples_of(team), cases_of(team)[0]["task"]) == ({"hotel": ["A room, please"]}, "A room, please")


def test_a_deleted_runs_text_leaves_the_drafts_and_editors_hear_which_versions_hold_it(wrong_run, client, team, owner):
    run = wrong_run()
    correct(run, owner, 1, "hotel")
    team.refresh_from_db()
    publish(team, owner)
    save_draft(team, owner, team.document | {"description": "Set aside."}, team.revision)
    replace_draft(team, owner, team.document | {"description": "Newer."}, "# A note\n" + json.dumps(team.document))
    delete_run(run, owner)
    team.refresh_from_db()
    assert ROOM not in team.draft + team.typed + team.set_aside.get().document
    assert (cases_of(team), team.corrections.count()) == ([], 0)

    client.force_login(owner)
    page = client.get(team.get_absolute_url()).text
    assert "1 example left the draft" in page
    assert ">v2</a>" in page
    client.post(f"{team.get_absolute_url()}routes/removed/{team.removed_examples.get().id}/dismiss/")
    assert "left the draft" not in client.get(team.get_absolute_url()).text


@pytest.mark.parametrize(("change", "told"), [("taken back", [[2]]), ("reworded", [[2]]), ("rerouted", [])])
def test_editors_hear_which_versions_hold_an_example_that_is(change, told, wrong_run, team, owner):
    made = correct(run := wrong_run(), owner, 1, "hotel")
    team.refresh_from_db()
    publish(team, owner)
    if change == "taken back":
        corrections.withdraw(made, owner)
    else:
        correct(run, owner, 1, "desk", text="A room" if change == "reworded" else None)
    assert [each.versions for each in team.removed_examples.all()] == told


def test_retention_spares_only_what_was_kept_or_is_another_runs_too(wrong_run, team, owner, staff):
    old = [wrong_run(task) for task in ("Gone", "Kept", "Twice")]
    for run in (*old, wrong_run("Twice")):
        correct(run, owner, 1, "hotel", keep=run.task == "Kept")
    long_ago = timezone.now() - timedelta(days=9)
    Run.objects.filter(id__in=[run.id for run in old]).update(created=long_ago, ended=long_ago)
    review.set_retention(staff, 7)
    review.delete_expired(10)
    assert examples_of(team) == {"hotel": ["Kept", "Twice"]}
    assert [case["task"] for case in cases_of(team)] == ["Kept", "Twice"]


def test_deleting_an_earlier_message_deletes_the_case_that_repeats_it(wrong_run, client, model, team, owner):
    model.script("Hello.", Say(handoff("flight")), "Done.")
    first = wrong_run("I am Ada")
    correct(wrong_run(thread=first.thread), owner, 1, "hotel")
    assert cases_of(team)[0]["follow_ups"] == [ROOM]
    delete_run(first, owner)
    assert (cases_of(team), examples_of(team)) == ([], {"hotel": [ROOM]})
    client.force_login(owner)
    assert ROOM in client.get(f"/teams/{team.id}/routes/").text


def test_erasing_a_guest_takes_their_cases_and_examples_also_kept_ones(wrong_run, team, owner):
    corrected, plain, others = wrong_run(guest="g1"), wrong_run("To Oslo", guest="g1"), wrong_run("A suite", guest="g2")
    correct(corrected, owner, 1, "hotel", keep=True)
    correct(others, owner, 1, "hotel")
    evals.make_case(plain, owner)
    team.refresh_from_db()
    plan = Plan([saved.case for saved in team.cases.all()], [publish(team, owner)])
    evaluation = evals.start_eval(owner, plan, here=True)
    assert erase_guest(team, owner, "g1").versions == [2]
    assert (examples_of(team), [case["task"] for case in cases_of(team)]) == ({"hotel": ["A suite"]}, ["A suite"])
    assert [case.task for case in team.evals.get(id=evaluation.id).cases] == ["(erased)", "A suite", "(erased)"]


def test_a_deleted_runs_text_also_leaves_the_evals_that_ran_its_case(wrong_run, team, owner):
    run = wrong_run()
    evaluation = evals.start_eval(owner, Plan([correct(run, owner, 1, "hotel").case.case], [team.published]))
    (tried,) = Run.objects.filter(source="eval")
    finish(tried)
    delete_run(run, owner)
    with JobRunner(only=(evals.DELETE_RUN, tried.id)):
        wait_for(lambda: not Run.objects.exists(), "the eval's run to be deleted")
    assert ROOM not in team.evals.get(id=evaluation.id).documents


def test_a_half_typed_draft_is_not_touched_but_still_loses_a_deleted_runs_text(wrong_run, team, owner):
    run = wrong_run()
    correct(run, owner, 1, "hotel")
    team.refresh_from_db()
    save_draft(team, owner, team.document | {"limits": "man"}, team.revision)
    with pytest.raises(Refused, match="The draft must be fixed first"):
        correct(run, owner, 1, "desk")
    delete_run(run, owner)
    assert (examples_of(team), team.document["limits"]) == ({}, "man")


def test_in_the_queue_one_press_corrects_and_judges_and_one_takes_both_back(wrong_run, client, team, owner):
    run = wrong_run()
    client.force_login(owner)
    sent = {"correct": "1:spa", "text": "My words", "example": "on"}
    refused = client.post(f"/review/queue/?run={run.id}", sent).text
    assert ("has no route to" in refused, ">My words</textarea>" in refused, run.reviews.count()) == (True, True, 0)
    after = client.post(f"/review/queue/?run={run.id}", sent | {"correct": "1:hotel"}).url
    assert (run.reviews.get().verdict, examples_of(team)) == ("bad", {"hotel": ["My words"]})
    client.post(after, {"undo": "yes"})
    assert (run.reviews.count(), examples_of(team), cases_of(team)) == (0, {}, [])
    client.post(f"/review/queue/?run={run.id}", sent | {"correct": "1:flight"})  # where it did go
    assert (run.reviews.count(), examples_of(team)) == (0, {"flight": ["My words"]})


def test_ticked_runs_become_cases_in_one_step(wrong_run, run_now, client, team, owner, teammate):
    theirs = create_team(teammate, DESK, publish=True)
    share(theirs, teammate, "owner")
    runs = [wrong_run("To Oslo"), wrong_run("To Oslo"), wrong_run("To Rome"), run_now(owner, theirs.published)]
    client.force_login(owner)
    page = client.post("/runs/chosen/cases/", {"run": [run.id for run in runs]}, follow=True).text
    assert "Made 2 cases. Left out 1 that a case already repeats." in page
    assert "Left out 1 run: unfinished, or of a team that you cannot edit." in page
    routes = [(case["task"], case["route"]) for case in cases_of(team)]
    assert (routes, cases_of(theirs)) == ([("To Oslo", "desk -> flight"), ("To Rome", "desk -> flight")], [])


@pytest.mark.parametrize("encoder", [None, object()])
def test_a_correction_says_when_its_example_can_do_nothing_yet(wrong_run, owner, monkeypatch, encoder):
    made = correct(wrong_run(), owner, 1, "hotel")
    monkeypatch.setattr("designer.encoder.choice.current", lambda: encoder)
    said = render_to_string("routing/made.html", {"made": made})
    assert ("Examples do nothing until" in said) == (encoder is None)
