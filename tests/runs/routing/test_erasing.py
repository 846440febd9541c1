"""What erasing a guest does to cases that have changed since, or that are someone else's too."""

import pytest

from runs.evals import actions as evals
from runs.evals.cases.case import Case
from runs.evals.running.plan import Plan
from runs.guests.erasing import erase_guest
from runs.routing.corrections import correct, withdraw


def tasks_in(evaluation):
    return [case.task for case in evaluation.team.evals.get(id=evaluation.id).cases]


@pytest.mark.parametrize("since", ["deleted", "reworded", "taken back"])
def test_a_guests_words_leave_an_eval_whose_case_has_since_been(since, wrong_run, team, owner):
    made = [correct(wrong_run(f"I am {guest}", guest=guest), owner, 1, "hotel") for guest in ("g1", "g2")]
    plan = Plan([*(each.case.case for each in made), Case(task="Pushed")], [team.published])
    evaluation = evals.start_eval(owner, plan, here=True)
    for each in made:
        if since == "deleted":
            evals.delete_case(each.case)
        elif since == "reworded":
            evals.change_case(each.case, Case(task="A room"))
        else:
            withdraw(each, owner)
    erase_guest(team, owner, "g1")
    assert tasks_in(evaluation) == ["(erased)", "I am g2", "Pushed"]
    erase_guest(team, owner, "g2")
    assert tasks_in(evaluation) == ["(erased)", "(erased)", "Pushed"]


@pytest.mark.parametrize("order", [("g1", "g2"), ("g2", "g1")])
def test_a_case_that_two_guests_corrections_share_goes_with_the_last_of_them(order, wrong_run, team, owner):
    made = [correct(wrong_run("A room", guest=guest), owner, 1, "hotel") for guest in ("g1", "g2")]
    evaluation = evals.start_eval(owner, Plan([made[0].case.case], [team.published]), here=True)
    erase_guest(team, owner, order[0])
    assert (team.corrections.get().case, tasks_in(evaluation)) == (made[0].case, ["A room"])
    erase_guest(team, owner, order[1])
    assert (team.cases.count(), tasks_in(evaluation)) == (0, ["(erased)"])
