"""One trial, a step at a time. The caller holds the eval's lock and saves the trial."""

import re
from collections.abc import Iterator
from dataclasses import asdict

from django.db import transaction
from django.http import Http404

from runs import actions
from runs.evals.cases import checks
from runs.evals.cases.behaviour import LIMIT_REASONS, observe
from runs.evals.cases.checks import Failure
from runs.evals.models import Eval, Trial
from runs.models import Run
from runs.store import log
from swarmstudio.engine.events import Answered, Asked
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import Stop
from swarmstudio.engine.state.fold import fold
from swarmstudio.engine.state.records import State
from swarmstudio.errors import Refused

_YES_OR_NO = re.compile(r"(?:(yes|true|approve)|no|false|deny)\b[\s:,.!]*(.*)", re.IGNORECASE | re.DOTALL)
_ABOUT_ONE_CASE = ("empty_task", "missing_input", "too_large")
_ROUTE_CHECKS = {"entry", "route", "required_agents"}
_UNANSWERED = Stop(message="The eval stopped the run at a question that its case does not answer.")


def begin(trial: Trial) -> None:
    trial.status = Trial.Status.RUNNING
    _send_next_message(trial)


def follow(trial: Trial) -> None:
    """Act on where the trial's run has got to."""
    run = trial.run
    if run is None:
        _leave_out(trial, "Its run was deleted.")
    elif run.status == Run.Status.WAITING:
        _answer(trial, run)
    elif run.status == Run.Status.COMPLETED and len(trial.run_ids) < len(trial.case.messages):
        _send_next_message(trial)
    elif run.finished:
        _check(trial, run)


def stop_column(trial: Trial, why: str) -> None:
    """Start no more trials of this one's column, since they would end as it did."""
    queued = Trial.objects.filter(eval=trial.eval_id, column=trial.column_id, status=Trial.Status.QUEUED)
    queued.update(status=Trial.Status.STOPPED)
    Eval.objects.filter(id=trial.eval_id, stop_reason="").update(stop_reason=why)


def _send_next_message(trial: Trial) -> None:
    case, column = trial.case, trial.column
    asked = Graph(column.version.spec).inputs
    try:
        if not trial.eval.owner.is_active:
            raise Refused("Its owner's account has been switched off.")
        with transaction.atomic():
            trial.run = actions.start_run(
                trial.eval.owner,
                column.version,
                case.messages[len(trial.run_ids)],
                files=case.files_of(len(trial.run_ids) + 1),
                model=column.model or None,
                inputs={name: value for name, value in case.inputs.items() if name in asked},
                thread=trial.run.thread if trial.run else None,
                source="eval",
                stand_ins=None if trial.eval.real_tools else case.stand_ins,
                background=True,
            )
    except (Refused, Http404) as refusal:
        _leave_out(trial, f"The run could not start. {refusal}")
        if isinstance(refusal, Http404) or refusal.code not in _ABOUT_ONE_CASE:
            stop_column(trial, trial.why_uncounted)
    else:
        trial.run_ids.append(str(trial.run.id))


def _answer(trial: Trial, run: Run) -> None:
    for question in log.graph_and_state(run)[1].pending.values():
        # A question stays pending until a worker has read its answer.
        if (key := f"{run.id}/{question.id}") in trial.answered:
            continue
        if question.kind == "rerun":
            actions.stop(run.id, _UNANSWERED)
            _leave_out(trial, f"A restart cut {question.tool} off, and an eval never runs such a tool twice.")
            return
        try:
            with transaction.atomic():
                actions.answer_run(run, trial.eval.owner, _reply(question, trial.case.answers[len(trial.answered) :]))
        except Refused as refusal:
            actions.stop(run.id, _UNANSWERED)
            _check_unanswered(trial, Failure("answers", f"{question.node} asked “{question.prompt}” {refusal.message}"))
            return
        trial.answered.append(key)


def _reply(question: Asked, answers: list[str]) -> Answered:
    if not answers:
        raise Refused("The case has no answer left to give.")
    if question.kind != "approval":
        return Answered(id=question.id, text=answers[0])
    if not (found := _YES_OR_NO.fullmatch(answers[0].strip())):
        raise Refused(f"That takes yes or no, and the case's next answer is “{answers[0]}”.")
    return Answered(id=question.id, approve=bool(found[1]), reason=found[2])


def _check_unanswered(trial: Trial, unanswered: Failure) -> None:
    """A case that tests only the route is judged by the path so far.

    A correction's case has the answers of the run that went wrong, so none for what the right agent asks.
    """
    case, asked = trial.case, checks.asked(trial.case).keys()
    only_the_route = case.route and asked <= _ROUTE_CHECKS and not case.rubric
    logs = [log.read(run_id) for run_id in trial.run_ids] if only_the_route else []
    if len(logs) < len(case.messages) or not all(logs):
        _fail(trial, unanswered)
    elif found := checks.failures(case, observe(list(map(fold, logs)), "")):
        _fail(trial, *found, unanswered)
    else:
        _settle(trial, Trial.Status.PASSED)


def _check(trial: Trial, run: Run) -> None:
    logs = [log.read(run_id) for run_id in trial.run_ids]
    if not all(logs):
        _leave_out(trial, "One of its runs was deleted.")
        return
    states = list(map(fold, logs))
    found = _failures(trial, run, states)
    if found and (cause := next(_outside_causes(states), None)):
        _leave_out(trial, cause)
    elif found:
        _fail(trial, *found)
    else:
        _settle(trial, Trial.Status.JUDGING if trial.case.rubric and trial.eval.judge else Trial.Status.PASSED)


def _outside_causes(states: list[State]) -> Iterator[str]:
    """What went wrong through no fault of the team: a stop, a lost worker, the monthly cap, or its provider."""
    for state in states:
        if state.ended and state.ended.reason in ("cancelled", "worker_lost"):
            yield state.ended.message or "The run was stopped."
        for turn in (*state.turns, *state.guard_turns):
            for failure in turn.failures:
                if failure.reason in ("max_cost", "model_error") and not failure.request_refused:
                    yield failure.error


def _failures(trial: Trial, run: Run, states: list[State]) -> list[Failure]:
    if run.status != Run.Status.COMPLETED and run.reason not in LIMIT_REASONS:
        return [Failure("completed", f"The run ended with {run.reason}. {run.message}")]
    found = {failure.check: failure for failure in checks.failures(trial.case, observe(states, run.output))}
    if run.reason in LIMIT_REASONS:
        found["no_guardrail"] = Failure("no_guardrail", f"The run ended at {run.reason}. {run.message}")
    return list(found.values())


def _leave_out(trial: Trial, why: str) -> None:
    trial.why_uncounted = why
    _settle(trial, Trial.Status.UNCOUNTED)


def _fail(trial: Trial, *failures: Failure) -> None:
    trial.failures = [asdict(failure) for failure in failures]
    _settle(trial, Trial.Status.FAILED)


def _settle(trial: Trial, status: Trial.Status) -> None:
    trial.status = status
    add_up(trial)


def add_up(trial: Trial) -> None:
    """Its time and cost so far."""
    runs = list(Run.objects.filter(id__in=trial.run_ids).only("seconds", "cost"))
    costs = [cost for cost in map(_cost, runs) if cost is not None]
    trial.seconds = sum(run.seconds for run in runs)
    trial.cost = sum(costs) if len(costs) == len(trial.run_ids) else None


def _cost(run: Run) -> float | None:
    """A run that got no reply has no price, but cost nothing: it must not make a whole column's cost unknown."""
    return 0 if run.cost is None and not run.events.filter(type="model_replied").exists() else run.cost
