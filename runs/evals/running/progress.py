"""Moving an eval on. All of its state is in rows, so any process may call `advance` at any time, and twice."""

from uuid import UUID

from django.utils import timezone

from runs.evals.models import Eval, Trial
from runs.evals.running import trials
from swarmstudio.database.connections import leased_transaction

JOB = "evals.run"
# Few enough that an eval never fills the workers or a model's queue, whatever its size.
AT_ONCE = 4
# A trial that is refused takes no room. This keeps the lock short when all of them are.
_MOST_TRIED = 25
_AT_WORK = ("queued", "running")


def advance(eval_id: UUID) -> bool:
    """Follow up the runs that have settled, and start more. False once the eval has ended."""
    with leased_transaction():
        evaluation = Eval.objects.select_for_update().filter(id=eval_id, ended=None).first()
        if evaluation is None:
            return False
        settled = evaluation.trials.filter(status=Trial.Status.RUNNING).exclude(run__status__in=_AT_WORK)
        for trial in settled:
            trials.follow(trial)
            trial.save()
        _start_more(evaluation)
        if not evaluation.trials.filter(status__in=Trial.UNFINISHED).exists():
            Eval.objects.filter(id=eval_id).update(ended=timezone.now())
            return False
        return True


def can_advance(eval_id: UUID) -> bool:
    """Asked many times a second, so it only reads. True also once the eval has ended or is gone."""
    live = list(Trial.objects.filter(eval=eval_id, status__in=Trial.LIVE).values_list("status", "run__status"))
    if not live or any(status == Trial.Status.RUNNING and run not in _AT_WORK for status, run in live):
        return True
    return len(live) < AT_ONCE and Trial.objects.filter(eval=eval_id, status=Trial.Status.QUEUED).exists()


def _start_more(evaluation: Eval) -> None:
    room = AT_ONCE - evaluation.trials.filter(status__in=Trial.LIVE).count()
    for trial in evaluation.trials.filter(status=Trial.Status.QUEUED)[:_MOST_TRIED]:
        if room <= 0:
            break
        trials.begin(trial)
        trial.save()
        room -= trial.status == Trial.Status.RUNNING
