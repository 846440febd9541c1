"""What the workers do for evals."""

from uuid import UUID

from runs.evals.models import Eval, Trial
from runs.evals.running import judging, progress
from swarmstudio.celery import app
from swarmstudio.database.connections import give_back_connection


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
