"""Every change that a person makes to a run. Pages, the API, commands and the admin all come here."""

from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from runs import audit, dispatch
from runs.access import Actor, Guest, TeamActor, approvers, is_in_charge, may_answer, require_ours, run_or_404
from runs.forking import fork_run
from runs.models import GuestSpace, Lease, Memory, Run, Thread
from runs.starting import start_run, start_team_run
from runs.store import ending, log, orders
from runs.store import lease as leases
from swarmstudio.accounts.models import AuditEntry
from swarmstudio.database.vendors import vendor
from swarmstudio.engine import answers
from swarmstudio.engine.events import Answered, Json
from swarmstudio.engine.ports import Stop
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox
from swarmstudio.text import storable_value

__all__ = ["answer_run", "cancel_run", "delete_run", "forget", "fork_run", "start_run", "start_team_run"]

_AFTER_THE_LAST_DELETION = timedelta(seconds=2)


@transaction.atomic
def cancel_run(run: Run, actor: Actor) -> Run:
    """A run with a worker ends a moment later; one that has ended stays so."""
    require_ours(run_or_404(actor, run.id), "stopped")
    if stop(run.id, _stop_by(actor, run)):
        audit.record(actor if isinstance(actor, User) else None, AuditEntry.Action.STOPPED, run)
    run.refresh_from_db()
    return run


def _stop_by(actor: Actor, run: Run) -> Stop:
    match actor:
        case Guest():
            return Stop(message="The run was stopped by its guest.")
        case TeamActor():
            return Stop(message="The run was stopped with the team's token.")
        case _ if is_in_charge(actor, run):
            return Stop(message=f"The run was stopped by {actor.username}.") if run.for_team else Stop()
        case _ if actor.is_staff:
            return Stop(message=f"The run was stopped by {actor.username}, an admin.")
    raise Refused("Only the team's editors can stop its runs.", 403, "forbidden")


def stop_runs_of(user_id: int, why: Stop) -> None:
    for run_id in list(Run.objects.on_workers().filter(owner_id=user_id).values_list("id", flat=True)):
        stop(run_id, why)


@transaction.atomic
def stop(run_id: UUID, why: Stop) -> bool:
    """The caller has checked who asks. False if it had ended, or had already been told to stop."""
    lease = leases.lock(run_id)
    if lease is None:
        return False
    is_news = orders.place_stop(run_id, why)
    if not leases.has_live_worker(lease):
        ending.end(lease, why)
    return is_news


def answer_run(run: Run, actor: Actor, answer: Answered) -> Run:
    """An answer to what is already answered changes nothing."""
    require_ours(run_or_404(actor, run.id, act=True), "answered")
    by = actor.username if isinstance(actor, User) and run.source != "eval" else ""
    answer = Answered.model_validate(storable_value(answer.model_dump() | {"by": by}))
    state = log.graph_and_state(run)[1]
    if asked := state.pending.get(answer.id):
        _require_right_to_answer(actor, run, asked.model_dump())
    try:
        answers.check(state, answer)
    except ValueError as error:
        raise Refused(str(error), code="bad_answer") from error
    with transaction.atomic():
        if asked and asked.deadline and asked.deadline <= timezone.now():  # no worker has refused it yet
            _place(run, answers.expiry(answer.id))
        elif asked and _place(run, answer) and run.for_team and isinstance(actor, User):
            verb = {True: "approved", False: "refused", None: "answered"}[answer.approve]
            audit.record(actor, AuditEntry.Action.ANSWERED, run, f"{verb} {asked.tool or asked.node}")
        run.refresh_from_db()
    return run


@transaction.atomic
def expire_approval(run_id: UUID, question: str) -> None:
    """Refuses it, unless it has been answered."""
    if leases.lock(run_id):
        _place(Run.objects.get(id=run_id), answers.expiry(question))


def _place(run: Run, answer: Answered) -> bool:
    """Whether this is the answer that counts."""
    lease = leases.lock(run.id)
    run.refresh_from_db()
    unanswered = [question for question in run.pending if question["id"] != answer.id]
    if not (lease and unanswered != run.pending and orders.place_answer(run.id, answer)):
        return False
    run.pending = unanswered
    _wake(run, lease)
    return True


def _require_right_to_answer(actor: Actor, run: Run, question: Json) -> None:
    if may_answer(actor, run, question):
        return
    if not isinstance(actor, User):
        raise Refused("Only a person with an account can answer an approval or a human step.", 403, "forbidden")
    named = approvers(run.team, question["approvers"]) if question.get("approvers") else []
    who = " or ".join(user.username for user in named) or "the team's editors"
    raise Refused(f"This is for {who} to answer.", 403, "forbidden")


def _wake(run: Run, lease: Lease) -> None:
    if lease.waiting:
        run.status = Run.Status.QUEUED
        Lease.objects.filter(pk=lease.pk).update(waiting=False)
        dispatch.offer(run)
    run.save(update_fields=["status", "pending"])


@transaction.atomic
def delete_run(run: Run, user: User | None) -> None:
    """For its owner, for admins, or with no user for the retention period. A thread goes with its last run."""
    if user and run_or_404(user, run.id).owner_id != user.id and not user.is_staff:
        raise Refused(f"Only {run.owner}, who owns this team, can delete its runs.", 403, "forbidden")
    if leases.lock(run.id):
        raise Refused("This run has not ended. Stop it first.", 409, "unfinished")
    # A fork is a copy. Those that other people made are out of the reach of whoever deletes the original.
    for fork in with_forks(run.forks.exclude(owner__in=[run.owner_id, user.id]).brief()) if user else ():
        stop_and_delete(fork, user, Stop(message="The run was stopped, because its original was deleted."))
    _delete(run, user)


def with_forks(runs: Iterable[Run]) -> list[Run]:
    """The runs, their forks, and the forks of those. The newest come first."""
    found, fresh = {run.id: run for run in runs}, True
    while fresh:
        parents = Run.objects.filter(forked_from__in=list(found)).exclude(id__in=list(found))
        forks = {run.id: run for run in parents.brief()}
        found, fresh = found | forks, bool(forks)
    return sorted(found.values(), key=lambda run: run.created, reverse=True)


def stop_and_delete(run: Run, user: User | None, why: Stop) -> None:
    """The caller has checked who may."""
    if lease := leases.lock(run.id):  # its worker, if it has one, finds the lease gone and gives up
        ending.end(lease, why)
    _delete(run, user)


def _delete(run: Run, user: User | None) -> None:
    audit.record(user, AuditEntry.Action.DELETED, run)
    doomed = Run.objects.filter(id=run.id).only("id")
    # Locked first, so that a later run of the thread adds nothing to them between their listing and their deletion.
    list(doomed.select_for_update())
    list(run.exchanges.select_for_update().order_by("id"))
    outbox.do_now("routing.forget_run", run.id)
    doomed.delete()
    outbox.add("review.compact_search_index", "", due=timezone.now() + _AFTER_THE_LAST_DELETION)
    Thread.objects.filter(id=run.thread_id, runs=None).delete()
    vendor().give_back_space()


@transaction.atomic
def forget(user: User, memories: QuerySet[Memory]) -> int:
    """Deletes those that are the user's own, and says how many that was."""
    own = memories.filter(owner=user, guest_space=GuestSpace.OWNER)
    deleted = len(own.select_for_update().values("id"))
    if not deleted:
        raise Http404("Nothing like that is remembered.")
    own.delete()
    vendor().give_back_space()
    return deleted
