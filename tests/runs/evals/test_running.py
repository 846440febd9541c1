import itertools
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from designer.actions import create_team, delete_team, freeze
from designer.toolshed.models import AllowedHost
from runs import spend
from runs.actions import answer_run, cancel_run
from runs.evals import actions
from runs.evals.cases.case import Case
from runs.evals.cases.from_run import case_from
from runs.evals.models import Eval, Trial
from runs.evals.reports.results import results
from runs.evals.running import progress
from runs.evals.running.plan import Plan
from runs.models import CallSlot, Memory, Run
from swarmstudio.accounts.models import AuditEntry
from swarmstudio.engine.events import Answered
from swarmstudio.errors import Refused
from swarmstudio.jobs.runner import JobRunner
from tests.runs.evals.conftest import DESK
from tests.support.model_server import Fail, Gate, Say, call, delegate, handoff
from tests.support.runs import finish
from tests.support.waiting import wait_for

BOOK = {"kind": "http", "method": "POST", "url": "http://127.0.0.1:9/book", "description": "Books."}
GOOD = '{"reason": "It is polite.", "score": 5}'


def one_agent(*tools, **keys):
    return {"name": "One", "model": "mock/test-model", "nodes": {"desk": {"tools": list(tools)}}, **keys}


def failures(results):
    return [(failure["check"], failure["message"]) for trial in results.overall.trials for failure in trial.failures]


def test_a_model_that_passes_a_known_share_is_reported_at_that_share(evaluate, model):
    calls = itertools.count()
    model.answer(lambda seen: "A castle." if next(calls) % 10 < 7 else "A hut.")
    results = evaluate([{"task": "Build", "keywords": ["Castle"]}], repeat=20)
    cell = results.rows[0].cells[0]
    assert (cell.rate.passed, cell.rate.total) == (14, 20)
    assert cell.rate.interval == pytest.approx((0.4810, 0.8545), abs=5e-5)
    assert cell.failed_checks == [("keywords", 6)]
    assert (cell.mean_cost, cell.cost) == pytest.approx((0.02, 0.4))
    assert model.most_at_once <= progress.AT_ONCE


def test_versions_are_compared_with_the_oldest(evaluate, model, team, owner):
    newer = freeze(team, owner, DESK | {"entry": "flight"})
    model.answer(lambda seen: "Booked." if "You fly" in seen.system else "Hello.")
    results = evaluate([{"task": "Go", "keywords": ["booked"]}], versions=[newer, team.published], repeat=4)
    assert [(cell.rate.passed, cell.comparison) for cell in results.totals] == [(0, None), (4, "better")]


def test_path_checks_see_the_real_run(evaluate, model):
    document = DESK | {"tools": {"seats": {"kind": "fixed", "reply": "3"}}}
    document["nodes"] = DESK["nodes"] | {"flight": {"tools": ["seats"]}}
    model.script(Say(handoff("flight")), Say(call("seats")), "Booked.")
    case = {"task": "Go", "entry": "desk", "min_distinct_agents": 2, "handoffs": ["desk -> flight"], "max_turns": 2}
    results = evaluate([case | {"tools_called": ["seats"], "forbidden_agents": ["flight"]}], document)
    assert failures(results) == [("forbidden_agents", "Took a turn: flight.")]


def test_a_run_that_errored_is_never_a_pass(evaluate, model):
    model.script(Fail(400, "No such setting."))
    results = evaluate([{"task": "Go", "forbidden_keywords": ["sorry"]}])
    assert (results.overall.rate.passed, results.overall.rate.total) == (0, 1)
    assert failures(results)[0][0] == "completed"
    assert "model_error" in failures(results)[0][1]
    assert results.overall.cost == 0


def test_a_model_without_a_price_has_an_unknown_cost(evaluate, model):
    model.script("Hello.")
    assert evaluate([{"task": "Go"}], models=[model.connect("unpriced")]).overall.cost is None


@pytest.mark.parametrize("loss", ["team", "account"])
def test_an_eval_that_may_start_no_more_runs_comes_to_an_end(model, team, owner, loss):
    evaluation = actions.start_eval(owner, Plan([Case(task="Go")], [team.published], repeat=6))
    if loss == "team":
        delete_team(team, owner)
    else:
        User.objects.update(is_active=False)
    for run in Run.objects.all():
        cancel_run(run, owner)
    with JobRunner():
        wait_for(lambda: Eval.objects.get().status == "cancelled")
    assert (results(evaluation).overall.rate.total, Run.objects.count()) == (0, progress.AT_ONCE)
    assert "could not start" in Eval.objects.get().stop_reason


def test_a_run_that_ends_at_a_limit_fails_unasked(evaluate, model):
    model.script(Say(handoff("flight")))
    results = evaluate([{"task": "Go"}], DESK | {"limits": {"max_handoffs": 0}})
    assert [check for check, _ in failures(results)] == ["no_guardrail"]


@pytest.mark.parametrize(("asked", "found"), [(False, []), (True, [("no_guardrail", "A limit fired: max_handoffs.")])])
def test_a_limit_inside_a_delegate_fails_only_a_case_that_asks(evaluate, model, asked, found):
    inner = {"kind": "team", "nodes": {"a": {}, "b": {}}, "handoffs": "any", "limits": {"max_handoffs": 0}}
    document = one_agent(edges=[{"from": "desk", "to": "inner", "kind": "delegate"}])
    document["nodes"]["inner"] = inner
    model.script(Say(delegate("inner")), Say(handoff("b")), "I managed alone.")
    assert failures(evaluate([{"task": "Go", "no_guardrail": asked}], document)) == found


def test_follow_ups_continue_one_thread_and_count_once(evaluate, model):
    model.script(Say(handoff("flight")), "Which day?", "Booked for Monday.")
    results = evaluate([{"task": "Fly", "follow_ups": ["Monday"], "required_agents": ["desk"], "keywords": ["booked"]}])
    assert (results.overall.rate.passed, results.overall.rate.total) == (1, 1)
    assert "Which day?" in model.requests[2].text
    assert results.overall.cost == pytest.approx(0.06)


def test_answers_are_given_in_order_and_the_stand_in_replaces_the_tool(evaluate, model):
    model.script(Say(call("ask_user", question="Where?")), Say(call("book")), "Done.")
    case = {"task": "Go", "answers": ["Oslo", "Yes"], "stand_ins": {"book": "Seat 7"}, "tools_called": "book, ask_user"}
    results = evaluate([case], one_agent("ask_user", "book", tools={"book": BOOK | {"approval": True}}))
    assert results.overall.rate.passed == 1
    assert [message["content"] for message in model.requests[2].messages if message["role"] == "tool"] == [
        "Oslo",
        "Seat 7",
    ]


def test_a_refused_tool_was_not_called(evaluate, model):
    model.script(Say(call("book")), "Very well.")
    document = one_agent("book", tools={"book": BOOK | {"approval": True}})
    results = evaluate([{"task": "Go", "answers": ["no: too dear"], "tools_called": ["book"]}], document)
    assert failures(results) == [("tools_called", "Never called: book.")]
    assert "too dear" in model.requests[1].text


@pytest.mark.parametrize(("answers", "cause"), [([], "no answer left"), (["perhaps"], "takes yes or no")])
def test_a_wait_that_the_case_cannot_answer_fails_and_is_not_left_waiting(evaluate, model, answers, cause):
    model.script(Say(call("book")))
    results = evaluate(
        [{"task": "Go", "answers": answers}], one_agent("book", tools={"book": BOOK | {"approval": True}})
    )
    ((check, message),) = failures(results)
    assert (check, cause in message) == ("answers", True)
    assert Run.objects.get().status == "cancelled"
    assert Run.objects.get().message.startswith("The eval stopped the run")
    assert not AuditEntry.objects.filter(action=AuditEntry.Action.STOPPED).exists()


@pytest.mark.parametrize(
    ("desk", "more", "failed"),
    [
        ("flight", {}, []),
        ("flight", {"answers": ["Order 12"]}, []),
        ("hotel", {}, ["route", "required_agents", "answers"]),
        ("flight", {"keywords": ["booked"]}, ["answers"]),
        ("flight", {"forbidden_agents": ["hotel"]}, ["answers"]),
        ("flight", {"follow_ups": ["And back"]}, ["answers"]),
    ],
)
def test_a_case_about_the_route_alone_needs_no_answer_for_what_is_asked_later(evaluate, model, desk, more, failed):
    document = DESK | {"tools": {"book": BOOK | {"approval": True}}}
    document["nodes"] = DESK["nodes"] | {"flight": {"tools": ["book"]}, "hotel": {"tools": ["book"]}}
    model.script(Say(handoff(desk)), Say(call("book")))
    results = evaluate([{"task": "Go", "route": "desk -> flight", "required_agents": ["flight"]} | more], document)
    assert [check for check, _ in failures(results)] == failed
    assert (results.overall.rate.passed, results.overall.rate.total) == (int(not failed), 1)
    assert Run.objects.get().status == "cancelled"


@pytest.mark.parametrize("real", [False, True])
def test_the_real_tool_runs_only_when_asked_for(evaluate, model, website, real):
    AllowedHost.objects.create(host="127.0.0.1")
    model.script(Say(call("book")), "Done.")
    evaluate(
        [{"task": "Go"}],
        one_agent("book", tools={"book": BOOK | {"url": website.url("/book", "127.0.0.1")}}),
        real_tools=real,
    )
    assert len(website.requests) == real


def test_trials_share_no_memory_with_the_user_or_each_other(evaluate, model, owner):
    version = create_team(owner, one_agent("remember"), publish=True).published
    Memory.objects.create(owner=owner, team=version.team, key="home", value="Lisbon")
    remember = Say(call("remember", key="seat", value="aisle", scope="user"))
    model.answer(lambda seen: remember if len(seen.messages) == 2 else "Noted.")
    results = evaluate([{"task": "Go"}], versions=[version], repeat=progress.AT_ONCE + 1)
    assert results.overall.rate.passed == progress.AT_ONCE + 1
    assert not [seen for seen in model.requests if "Lisbon" in seen.text or "aisle" in seen.system]
    assert list(Memory.objects.filter(thread=None).values_list("key", flat=True)) == ["home"]


@pytest.mark.parametrize(
    ("replies", "passed", "score", "fault"),
    [
        ([GOOD], 1, 5, None),
        (["Quite good.", GOOD], 1, 5, None),
        (['{"reason": "It is curt.", "score": 3}'], 0, 3, "In the opinion of mock/test-model it scores 3 of 5"),
    ],
)
def test_a_rubric_passes_only_on_a_good_score(evaluate, model, replies, passed, score, fault):
    model.script("Good day.", *replies)
    results = evaluate([{"task": "Greet", "rubric": "Is polite"}], judge="mock/test-model")
    assert (results.overall.rate.passed, results.overall.rate.total) == (passed, 1)
    assert results.overall.trials[0].score == score
    assert [(check, fault in message) for check, message in failures(results)] == ([("rubric", True)] if fault else [])
    assert "Is polite" in model.requests[1].system
    assert "Good day." in model.requests[1].messages[1]["content"]


def test_the_judge_is_paid_for_and_is_not_asked_about_a_run_that_failed_already(evaluate, model, owner):
    model.answer(lambda seen: GOOD if "rubric" in seen.system else "Hello.")
    cases = [{"task": "Greet", "rubric": "Polite"}, {"task": "Greet", "rubric": "Polite", "keywords": ["bye"]}]
    results = evaluate(cases, judge="mock/test-model")
    assert len(model.requests) == 3
    assert results.overall.judge_cost == pytest.approx(0.02)
    assert spend.this_month(owner.id) == pytest.approx(0.06)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"models": ["nowhere/x"]}, "not set up"),
        ({"judge": "dry-run"}, "cannot score"),
        ({"judge": "nowhere/x"}, "not set up"),
        ({"repeat": 0}, "at least once"),
        ({"repeat": 10_001}, "at most 10,000"),
    ],
)
def test_an_eval_that_cannot_work_is_refused_before_any_run(model, team, owner, change, cause):
    with pytest.raises(Refused, match=cause):
        actions.start_eval(owner, Plan([Case(task="Go")], [team.published], **change))
    assert not Eval.objects.exists()


def test_a_case_without_the_teams_inputs_is_named(model, team, owner):
    version = freeze(team, owner, DESK | {"inputs": {"city": "Where"}})
    with pytest.raises(Refused, match=r"“Go” lacks inputs .*: city"):
        actions.start_eval(owner, Plan([Case(task="Go")], [version]))


def test_advancing_twice_starts_nothing_twice(model, team, owner):
    evaluation = actions.start_eval(owner, Plan([Case(task="Go")], [team.published], repeat=9))
    progress.advance(evaluation.id)
    assert Run.objects.filter(background=True, source="eval").count() == Run.objects.count() == progress.AT_ONCE


def test_a_case_made_from_a_run_repeats_its_thread(run_now, evaluate, model, owner):
    script = (Say(call("ask_user", question="Where?")), "Noted.", "Booked.")
    model.script(*script)
    first = run_now(owner, one_agent("ask_user", inputs={"who": "Whose"}), "Fly", inputs={"who": "me"})
    finish(answer_run(first, owner, Answered(id=first.pending[0]["id"], text="Oslo")))
    case = case_from(run_now(owner, first.version, "Book it", thread=first.thread))
    assert case.document() == {
        "task": "Fly",
        "follow_ups": ["Book it"],
        "inputs": {"who": "me"},
        "answers": ["Oslo"],
        "entry": "desk",
        "required_agents": ["desk"],
        "tools_called": ["ask_user"],
        "no_guardrail": True,
    }
    model.script(*script)
    assert evaluate([case.document()], versions=[first.version]).overall.rate.passed == 1


def test_the_judge_waits_for_a_slot_on_its_connection_and_holds_it(evaluate, model):
    judge = model.connect("judge", max_calls=1)
    slot = {"pool": "judge", "background": True, "asked": timezone.now(), "held": True}
    taken = CallSlot.objects.create(id=uuid4(), expires=timezone.now() + timedelta(hours=1), **slot)
    gate = Gate()
    model.script("Hello.", Say(GOOD, gate=gate))

    def let_it_in():
        try:
            wait_for(CallSlot.objects.filter(held=False).exists)
            asked_early = len(model.requests) > 1
            CallSlot.objects.filter(id=taken.id).update(expires=timezone.now())  # as when its worker died
            gate.wait_for_caller()
            return asked_early, CallSlot.objects.filter(held=True).exclude(id=taken.id).count()
        finally:
            gate.release()
            connection.close()

    with ThreadPoolExecutor() as elsewhere:
        seen = elsewhere.submit(let_it_in)
        evaluate([{"task": "Greet", "rubric": "Polite"}], judge=judge)

    assert (seen.result(), Trial.objects.get().status) == ((False, 1), Trial.Status.PASSED)
    assert not CallSlot.objects.exclude(id=taken.id).exists()


def test_a_route_is_the_first_choice_however_the_run_ends(evaluate, model):
    model.script(Say(handoff("flight")), Say(handoff("desk")), Say(handoff("hotel")), "Lodged.")
    case = {"task": "A room", "route": "desk -> hotel", "handoffs": ["desk -> hotel"]}
    (trial,) = evaluate([case]).overall.trials
    assert trial.failures == [{"check": "route", "message": "desk handed off to flight, not hotel."}]
