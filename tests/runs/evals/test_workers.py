from runs.evals import actions
from runs.evals.cases.case import Case
from runs.evals.models import Eval
from runs.evals.reports.results import results
from runs.evals.running import progress
from runs.evals.running.plan import Plan
from runs.models import Run
from tests.support.model_server import Gate, Say
from tests.support.waiting import wait_for

GOOD = '{"reason": "Fine.", "score": 4}'


def test_an_eval_outlives_a_killed_studio_and_counts_each_run_once(make_studio, model, team, owner):
    judging = Gate()
    model.answer(lambda seen: Say(GOOD, gate=judging) if "rubric" in seen.system else "Hello.")
    studio = make_studio({"SWARMSTUDIO_LEASE_SECONDS": "2"})
    plan = Plan([Case(task="Go", rubric="Polite")], [team.published], repeat=6, judge="mock/test-model")
    evaluation = actions.start_eval(owner, plan)
    judging.wait_for_caller()
    studio.kill()
    judging.release()
    studio.start()
    wait_for(Eval.objects.exclude(ended=None).exists, "the eval to end")
    rate = results(evaluation).overall.rate
    assert (rate.passed, rate.total, Run.objects.count()) == (6, 6, 6)


def test_a_persons_run_does_not_wait_behind_an_eval(studio, model, team, owner):
    gate = Gate()
    model.answer(lambda seen: "At once." if "Mine" in seen.text else Say("Hello.", gate=gate))
    actions.start_eval(owner, Plan([Case(task="Go")], [team.published], repeat=1000))
    model.wait_for_requests(progress.AT_ONCE)
    started = studio.api(owner).post("/api/v1/runs", json={"team": str(team.id), "task": "Mine"})
    assert started.is_success, started.text
    wait_for(Run.objects.filter(task="Mine", status="completed").exists, "the person's run")
    assert Run.objects.filter(source="eval").count() == progress.AT_ONCE
