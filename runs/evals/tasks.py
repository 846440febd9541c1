"""What the workers do for evals."""

from uuid import UUID

from runs.database import give_back_connection
from runs.evals import judging, progress
from runs.evals.models import Eval, Trial
from swarmstudio.celery import app


def carry_on(eval_id: UUID) -> None:
    if Eval.objects.filter(progress.unheld(), id=eval_id).exists() and (trial_id := progress.advance(eval_id)):
        judge_trial.apply_async((trial_id,), retry=False)


@app.task
def judge_trial(trial_id: int) -> None:
    try:
        judging.judge_trial(trial_id)
        for eval_id in Trial.objects.filter(id=trial_id).values_list("eval", flat=True):
            carry_on(eval_id)
    finally:
        give_back_connection()
