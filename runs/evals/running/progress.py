"""Moving an eval on. All of its state is in rows, so any process may call `advance` at any time, and twice."""

from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from runs.evals.models import Eval, Trial
from runs.evals.running import trials
from runs.models import AT_WORK
from swarmstudio.database.connections import leased_transaction

JOB = "evals.run"
# Few enough that an eval never fills the workers or a model's queue, whatever its size.
AT_ONCE = 4
# So many trials of a column in a row that say nothing about the team show that the next ones would not either.
MOST_UNCOUNTED = 5
# A trial that is refused takes no room. This keeps the lock short when many are.
_MOST_TRIED = 25


def advance(eval_id: UUID) -> bool:
    """Follow up the runs that have settled, and start more. False once the eval has ended."""
    with leased_transaction():
        evaluation = Eval.objects.select_for_update().filter(id=eval_id, ended=None).first()
        if evaluation is None:
            return False
        settled = evaluation.trials.filter(status=Trial.Status.RUNNING).exclude(run__status__in=AT_WORK)
        for trial in settled:
            trials.follow(trial)
            trial.save()
        _stop_uncountable_columns(evaluation)
        _start_more(evaluation)
        if not evaluation.trials.filter(status__in=Trial.UNFINISHED).exists():
            Eval.objects.filter(id=eval_id).update(ended=timezone.now(), stopped=~Q(stop_reason=""))
            return False
        return True


def can_advance(eval_id: UUID) -> bool:
    """Asked many times a second, so it only reads. True also once the eval has ended or is gone."""
    live = list(Trial.objects.filter(eval=eval_id, status__in=Trial.LIVE).values_list("status", "run__status"))
    if not live or any(status == Trial.Status.RUNNING and run not in AT_WORK for status, run in live):
        return True
    return len(live) < AT_ONCE and Trial.objects.filter(eval=eval_id, status=Trial.Status.QUEUED).exists()


def _stop_uncountable_columns(evaluation: Eval) -> None:
    uncounted = evaluation.trials.filter(status=Trial.Status.UNCOUNTED)
    for column in set(uncounted.values_list("column", flat=True)):
        own = evaluation.trials.filter(column=column)
        latest = list(own.filter(status__in=Trial.DONE).order_by("-id")[:MOST_UNCOUNTED])
        keeps_failing = [trial.status for trial in latest] == [Trial.Status.UNCOUNTED] * MOST_UNCOUNTED
        if keeps_failing and own.filter(status=Trial.Status.QUEUED).exists():
            why = f"{MOST_UNCOUNTED} runs in a row could not be counted. {latest[0].why_uncounted}"
            trials.stop_column(latest[0], why)


def _start_more(evaluation: Eval) -> None:
    room = AT_ONCE - evaluation.trials.filter(status__in=Trial.LIVE).count()
    for _ in range(_MOST_TRIED):
        # Asked afresh each time, because a refusal stops the rest of its column.
        if room <= 0 or not (trial := evaluation.trials.filter(status=Trial.Status.QUEUED).first()):
            break
        trials.begin(trial)
        trial.save()
        room -= trial.status == Trial.Status.RUNNING
