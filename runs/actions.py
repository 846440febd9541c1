"""Every change that a person makes to a run. Pages, the API, commands and the admin all come here."""

from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from runs import audit, dispatch
from runs.access import run_or_404
from runs.forking import fork_run
from runs.models import Lease, Memory, Run, Thread
from runs.starting import start_run
from runs.store import ending, log, orders
from runs.store import lease as leases
from swarmstudio.accounts.models import AuditEntry
from swarmstudio.database.vendors import vendor
from swarmstudio.engine import answers
from swarmstudio.engine.events import Answered
from swarmstudio.engine.ports import Stop
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox
from swarmstudio.text import storable_value

__all__ = ["answer_run", "cancel_run", "delete_run", "forget", "fork_run", "start_run"]

_AFTER_THE_LAST_DELETION = timedelta(seconds=2)


@transaction.atomic
def cancel_run(run: Run, user: User) -> Run:
    """Stop it, for its owner or for admins. A run with a worker ends a moment later; one that has ended stays so."""
    run_or_404(user, run.id)
    stop = Stop() if user.id == run.owner_id else Stop(message=f"The run was stopped by {user.username}, an admin.")
    if _stop(run.id, stop):
        audit.record(user, AuditEntry.Action.STOPPED, run)
    run.refresh_from_db()
    return run


def stop_runs_of(user_id: int, stop: Stop) -> None:
    for run_id in list(Run.objects.unfinished().filter(owner_id=user_id).values_list("id", flat=True)):
        _stop(run_id, stop)


@transaction.atomic
def _stop(run_id: UUID, stop: Stop) -> bool:
    """False if it had ended, or had already been told to stop."""
    lease = leases.lock(run_id)
    if lease is None:
        return False
    is_news = orders.place_stop(run_id, stop)
    if not leases.has_live_worker(lease):
        ending.end(lease, stop)
    return is_news


def answer_run(run: Run, user: User, answer: Answered) -> Run:
    """Only its owner may. An answer to what is already answered changes nothing."""
    run_or_404(user, run.id, act=True)
    answer = Answered.model_validate(storable_value(answer.model_dump()))
    state = log.graph_and_state(run)[1]
    try:
        answers.check(state, answer)
    except ValueError as error:
        raise Refused(str(error), code="bad_answer") from error
    with transaction.atomic():
        lease = leases.lock(run.id)
        run.refresh_from_db()
        unanswered = [question for question in run.pending if question["id"] != answer.id]
        if lease and unanswered != run.pending and orders.place_answer(run.id, answer):
            run.pending = unanswered
            _wake(run, lease)
    return run


def _wake(run: Run, lease: Lease) -> None:
    if lease.waiting:
        run.status = Run.Status.QUEUED
        Lease.objects.filter(pk=lease.pk).update(waiting=False)
        dispatch.offer(run)
    run.save(update_fields=["status", "pending"])


@transaction.atomic
def delete_run(run: Run, user: User | None) -> None:
    """For its owner, for admins, or with no user for the retention period. A thread goes with its last run."""
    if user:
        run_or_404(user, run.id)
    if leases.lock(run.id):
        raise Refused("This run has not ended. Stop it first.", 409, "unfinished")
    audit.record(user, AuditEntry.Action.DELETED, run)
    doomed = Run.objects.filter(id=run.id).only("id")
    # Locked first, so that a later run of the thread adds nothing to them between their listing and their deletion.
    list(doomed.select_for_update())
    list(run.exchanges.select_for_update().order_by("id"))
    doomed.delete()
    outbox.add("review.compact_search_index", "", due=timezone.now() + _AFTER_THE_LAST_DELETION)
    Thread.objects.filter(id=run.thread_id, runs=None).delete()
    vendor().give_back_space()


@transaction.atomic
def forget(user: User, memories: QuerySet[Memory]) -> int:
    """Deletes those that are the user's own, and says how many that was."""
    own = memories.filter(owner=user)
    deleted = len(own.select_for_update().values("id"))
    if not deleted:
        raise Http404("Nothing like that is remembered.")
    own.delete()
    vendor().give_back_space()
    return deleted
