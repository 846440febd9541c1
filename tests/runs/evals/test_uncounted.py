"""What says nothing about a team counts neither way, and the figures say all that was spent."""

import pytest
from playwright.sync_api import expect

from designer.connections.actions import set_cap
from runs import spend
from runs.actions import cancel_run
from runs.evals import actions
from runs.evals.cases.case import Case
from runs.evals.cases.from_run import case_from
from runs.evals.reports import junit
from runs.evals.reports.results import results
from runs.evals.running import progress
from runs.evals.running.plan import Plan
from runs.models import Run
from runs.review.actions import review_run
from tests.runs.evals.conftest import DESK
from tests.support.model_server import Fail, Say, handoff
from tests.support.runs import finish

GO = [{"task": "Go"}]
RUBRIC = [{"task": "Greet", "rubric": "Is polite"}]


def test_an_eval_that_meets_the_monthly_cap_stops_and_says_why(evaluate, model, owner, make_studio, page):
    twin = model.connect("twin", price=(1000, 2000))
    set_cap(owner, 0.1)
    model.answer(lambda seen: "Hello.")
    found = evaluate(GO, models=["", twin], repeat=20)
    assert (found.eval.status, found.overall.rate.failed, found.totals[1].comparison) == ("cancelled", 0, "too_few")
    assert 0 < found.overall.rate.passed < 12
    make_studio().log_in(page, owner, found.eval.get_absolute_url())
    expect(page.get_by_role("alert")).to_contain_text("monthly cap")
    expect(page.locator(".stat", has_text="not counted")).to_be_visible()


def test_a_spent_quota_stops_only_its_own_column(evaluate, model):
    spent = "mock/spent-model"
    model.answer(lambda seen: Fail(402, "Insufficient balance") if seen.body["model"] == "spent-model" else "Hello.")
    found = evaluate(GO, models=["", spent], repeat=12)
    good, bad = found.totals
    assert (good.rate.passed, bad.rate.total, bad.comparison) == (12, 0, "too_few")
    assert progress.MOST_UNCOUNTED <= bad.uncounted < 12
    assert "Insufficient balance" in found.eval.stop_reason
    assert b'type="uncounted"' in junit.write(found)


def test_a_run_that_an_admin_stopped_is_not_a_failure(model, team, owner, staff):
    evaluation = actions.start_eval(owner, Plan([Case(task="Go")], [team.published]))
    cancel_run(Run.objects.get(), staff)
    progress.advance(evaluation.id)
    overall = results(evaluation).overall
    assert (overall.rate.total, overall.why_uncounted) == (0, {"The run was stopped by staff, an admin.": 1})


@pytest.mark.parametrize("replies", [['{"reason": "Superb.", "score": 11}'] * 3, [Fail(401, "bad key")]])
def test_a_judge_that_gives_no_score_fails_nobody(evaluate, model, replies):
    model.script("Good day.", *replies)
    overall = evaluate(RUBRIC, judge="mock/test-model").overall
    assert (overall.rate.total, overall.uncounted) == (0, 1)
    assert "gave no score" in overall.trials[0].why_uncounted


def test_a_stopped_eval_has_the_cost_of_its_runs_in_flight(model, team, owner):
    model.script("Hello.")
    evaluation = actions.start_eval(owner, Plan([Case(task="Go")], [team.published]))
    finish(Run.objects.get())
    actions.stop_eval(evaluation, owner)
    overall = results(evaluation).overall
    assert (overall.cost, overall.uncounted) == (pytest.approx(0.02), 1)


def test_charts_agree_with_the_caps_page_when_a_judge_was_paid(evaluate, model, owner, staff, client):
    model.script("Good day.", '{"reason": "Kind.", "score": 5}')
    evaluate(RUBRIC, judge="mock/test-model")
    client.force_login(staff)
    charts = client.get("/review/charts/", follow=True).context["charts"]
    figures = [
        charts.cost,
        sum(bar.value for bar in charts.spend),
        charts.spenders[0].value,
        spend.this_month(owner.id),
    ]
    assert figures == pytest.approx([0.04] * 4)


def test_a_case_from_a_run_marked_bad_does_not_expect_its_route(run_now, evaluate, model, owner, staff):
    model.script(Say(handoff("hotel")), "A room.", Say(handoff("flight")), "A seat.")
    run = run_now(owner, DESK, "Fly me")
    review_run(run, staff, "bad")
    assert evaluate([case_from(run).document()]).overall.rate.passed == 1


def test_the_tool_of_a_tool_step_was_called(evaluate):
    document = {
        "name": "Step",
        "model": "mock/test-model",
        "nodes": {"look": {"kind": "tool", "tool": "lookup"}},
        "tools": {"lookup": {"kind": "fixed", "reply": "Found."}},
    }
    assert evaluate([{"task": "Go", "tools_called": ["lookup"]}], document).overall.rate.passed == 1
