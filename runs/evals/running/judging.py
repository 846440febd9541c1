"""Having the rubrics of an eval's trials scored, one at a time."""

import logging
from dataclasses import asdict
from uuid import UUID

from runs.evals.cases.checks import Failure
from runs.evals.models import Trial
from runs.evals.running import judge
from runs.evals.running.judge import BEST_SCORE, PASSING_SCORE, Opinion
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.text import storable

logger = logging.getLogger(__name__)


async def judge_next(eval_id: UUID) -> bool:
    """False if no trial waits for the judge."""
    waiting = Trial.objects.filter(eval=eval_id, status=Trial.Status.JUDGING).select_related("eval__owner", "run")
    trial = await retry_during_outage(waiting.first)
    if trial is None:
        return False
    try:
        opinion = await _ask(trial)
    except Exception as error:
        # This leaves out the one trial, where a retry of the job would only meet the same fault.
        logger.exception("The judge of trial %s failed.", trial.id)
        opinion = Opinion(None, str(error))
    await retry_during_outage(_record, trial, opinion)
    return True


async def _ask(trial: Trial) -> Opinion:
    if trial.run is None:
        return Opinion(None, "The run was deleted.")
    if not trial.eval.owner.is_active:
        return Opinion(None, "The eval's owner was deactivated.")
    return await judge.ask(trial.eval.owner, trial.eval.judge, trial.case, trial.run.output)


def _record(trial: Trial, opinion: Opinion) -> None:
    Trial.objects.filter(id=trial.id).update(judge_cost=opinion.cost)  # also if the eval was stopped meanwhile
    waiting = Trial.objects.filter(id=trial.id, status=Trial.Status.JUDGING)
    if opinion.score is None:
        why = f"The judge, {trial.eval.judge}, gave no score. {opinion.reason}"
        waiting.update(status=Trial.Status.UNCOUNTED, why_uncounted=storable(why))
        return
    fault = _fault(trial.eval.judge, opinion.score, opinion.reason)
    waiting.update(
        status=Trial.Status.FAILED if fault else Trial.Status.PASSED,
        failures=[asdict(Failure("rubric", storable(fault)))] if fault else [],
        score=opinion.score,
        opinion=storable(opinion.reason),
    )


def _fault(name: str, score: int, reason: str) -> str | None:
    if score < PASSING_SCORE:
        return f"In the opinion of {name} it scores {score} of {BEST_SCORE}: {reason}"
    return None
