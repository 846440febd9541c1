"""Having one trial's rubric scored, under a lease, so that it is asked once and asked again after a crash."""

import asyncio
import logging
from dataclasses import asdict

from django.utils import timezone

from designer.connections import catalog
from runs import spend, start_checks
from runs.evals.cases.checks import Failure
from runs.evals.models import Trial
from runs.evals.running import judge
from runs.evals.running.judge import BEST_SCORE, PASSING_SCORE, Opinion
from runs.evals.running.progress import lease
from swarmstudio import providers
from swarmstudio.database.connections import give_back_connection
from swarmstudio.errors import Refused
from swarmstudio.text import storable

logger = logging.getLogger(__name__)


def judge_trial(trial_id: int) -> None:
    free = Trial.objects.filter(status=Trial.Status.JUDGING).exclude(judged_until__gte=timezone.now())
    if not free.filter(id=trial_id).update(judged_until=timezone.now() + lease()):
        return
    trial = Trial.objects.select_related("eval__owner", "run").get(id=trial_id)
    try:
        opinion = _ask(trial)
    except Refused as refusal:
        opinion = Opinion(None, refusal.message)
    except Exception as error:
        # Left to rise, the same fault would be met again each time the lease ran out.
        logger.exception("The judge of trial %s failed.", trial_id)
        opinion = Opinion(None, str(error))
    if opinion:
        _record(trial, opinion)


def _ask(trial: Trial) -> Opinion | None:
    """None if the eval was stopped meanwhile."""
    owner, name = trial.eval.owner, trial.eval.judge
    if trial.run is None:
        raise Refused("The run was deleted.")
    setup = catalog.resolve(name)
    model = providers.build(setup)
    start_checks.check_cap(owner, name, model)
    question = judge.ask(model, setup, trial.case, trial.run.output)
    with asyncio.Runner() as runner:
        asking = runner.get_loop().create_task(question)
        while _renew(trial):
            runner.run(asyncio.wait([asking], timeout=lease().total_seconds() / 5))
            if asking.done():
                return asking.result()
    return None


def _renew(trial: Trial) -> bool:
    held = Trial.objects.filter(id=trial.id, status=Trial.Status.JUDGING).update(judged_until=timezone.now() + lease())
    give_back_connection()
    return bool(held)


def _record(trial: Trial, opinion: Opinion) -> None:
    if opinion.cost:
        spend.charge(trial.eval.owner_id, opinion.cost)
    fault = _fault(trial.eval.judge, opinion)
    Trial.objects.filter(id=trial.id, status=Trial.Status.JUDGING).update(
        status=Trial.Status.FAILED if fault else Trial.Status.PASSED,
        failures=[asdict(Failure("rubric", storable(fault)))] if fault else [],
        score=opinion.score,
        opinion=storable(opinion.reason) if opinion.score else "",
        judge_cost=opinion.cost,
    )


def _fault(name: str, opinion: Opinion) -> str | None:
    if opinion.score is None:
        return f"The judge, {name}, gave no score. {opinion.reason}"
    if opinion.score < PASSING_SCORE:
        return f"In the opinion of {name} it scores {opinion.score} of {BEST_SCORE}: {opinion.reason}"
    return None
