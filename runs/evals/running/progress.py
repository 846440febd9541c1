"""Moving an eval on. All of its state is in rows, so any process may call `advance` at any time, and twice."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from runs.evals.models import Eval, Trial
from runs.evals.running import trials
from swarmstudio.database.connections import leased_transaction

# Few enough that an eval never fills the workers or a model's queue, whatever its size.
AT_ONCE = 4
# A trial that is refused takes no room. This keeps the lock short when all of them are.
_MOST_TRIED = 25


def advance(eval_id: UUID) -> int | None:
    """Follow up the runs that have settled, and start more. Gives the trial to judge next, if it is time for one."""
    with leased_transaction():
        evaluation = Eval.objects.select_for_update().filter(id=eval_id, ended=None).first()
        if evaluation is None:
            return None
        settled = evaluation.trials.filter(status=Trial.Status.RUNNING).exclude(run__status__in=("queued", "running"))
        for trial in settled:
            trials.follow(trial)
            trial.save()
        _start_more(evaluation)
        if not evaluation.trials.filter(status__in=Trial.UNFINISHED).exists():
            Eval.objects.filter(id=eval_id).update(ended=timezone.now())
        return _next_to_judge(evaluation)


def unheld() -> Q:
    return Q(ended=None) & (Q(held_until=None) | Q(held_until__lt=timezone.now()))


def lease() -> timedelta:
    return timedelta(seconds=settings.LEASE_SECONDS)


def _start_more(evaluation: Eval) -> None:
    room = AT_ONCE - evaluation.trials.filter(status__in=Trial.LIVE).count()
    for trial in evaluation.trials.filter(status=Trial.Status.QUEUED)[:_MOST_TRIED]:
        if room <= 0:
            break
        trials.begin(trial)
        trial.save()
        room -= trial.status == Trial.Status.RUNNING


def _next_to_judge(evaluation: Eval) -> int | None:
    """One at a time, because a judge takes up a thread of the worker while it waits."""
    waiting = evaluation.trials.filter(status=Trial.Status.JUDGING)
    if waiting.filter(judged_until__gte=timezone.now()).exists():
        return None
    return waiting.values_list("id", flat=True).first()
