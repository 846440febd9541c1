"""Every change that review makes, for pages and the API alike. Stopping and deleting a run are in `runs.actions`."""

from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from runs import audit
from runs.access import may_review, run_or_404
from runs.actions import delete_run
from runs.models import Run, RunQuerySet
from runs.review.models import Retention, Review, Verdict
from swarmstudio.accounts.models import AuditEntry
from swarmstudio.errors import Refused
from swarmstudio.text import storable


@transaction.atomic
def review_run(run: Run, user: User, verdict: str = "", note: str = "", turn: int | None = None) -> Review:
    """Sets the user's verdict and note on the run, or on one turn of it."""
    reviewable_or_404(user, run.id)
    note = storable(note).strip()
    if verdict and verdict not in Verdict.values:
        raise Refused(f"A verdict is one of: {', '.join(Verdict.values)}.")
    if not verdict and not note:
        raise Refused("Give a verdict, a note, or both.")
    if len(note) > Review.NOTE_LENGTH:
        raise Refused(f"A note can have {Review.NOTE_LENGTH:,} characters, and this one has {len(note):,}.")
    if turn is not None and not 1 <= turn <= run.turns:
        raise Refused(f"This run has no turn {turn}; it has {run.turns}.")
    review, _ = Review.objects.update_or_create(
        run=run, reviewer=user, turn=turn, defaults={"verdict": verdict, "note": note}
    )
    audit.record(user, AuditEntry.Action.REVIEWED, run, str(review))
    return review


@transaction.atomic
def withdraw_review(review: Review, user: User) -> None:
    if review.reviewer_id != user.id:
        raise Refused("Only its reviewer can withdraw a review.", 403, "forbidden")
    audit.record(user, AuditEntry.Action.WITHDREW, review.run, str(review))
    review.delete()


@transaction.atomic
def undo_verdict(review: Review, user: User) -> None:
    """Takes back the verdict, and keeps the note."""
    if review.note:
        review_run(review.run, user, "", review.note, review.turn)
    else:
        withdraw_review(review, user)


def retention_days() -> int | None:
    return Retention.objects.values_list("days", flat=True).first()


@transaction.atomic
def set_retention(user: User, days: int | None) -> None:
    """With None, runs are kept for ever."""
    require_admin(user)
    if days is None:
        Retention.objects.all().delete()
        audit.record(user, AuditEntry.Action.RETENTION, detail="off")
    elif 1 <= days <= Retention.MOST_DAYS:
        period, _ = Retention.objects.update_or_create(pk=1, defaults={"days": days})
        audit.record(user, AuditEntry.Action.RETENTION, detail=str(period))
    else:
        raise Refused(f"The retention period is from 1 to {Retention.MOST_DAYS:,} days.")


def older_than(days: int) -> RunQuerySet:
    cutoff = timezone.now() - timedelta(days=days)
    # A run ends after it is made, so the first condition changes nothing; it is the one with an index.
    return Run.objects.filter(created__lt=cutoff, ended__lt=cutoff)


def delete_expired(most: int) -> None:
    """Deletes that many runs at most, of those that are past the retention period."""
    days = retention_days()
    if days is None:
        return
    for run_id in list(older_than(days).order_by("created").values_list("id", flat=True)[:most]):
        with transaction.atomic():
            # Every worker does this, and the lock lets only one of them record the deletion.
            if run := Run.objects.brief().select_for_update().filter(id=run_id).first():
                delete_run(run, None)


def reviewable_or_404(user: User, run_id: UUID | str) -> Run:
    run = run_or_404(user, run_id)
    if not may_review(user, run):
        raise Refused("Only admins and the team's editors review runs.", 403, "forbidden")
    return run


def require_admin(user: User) -> None:
    if not user.is_staff:
        raise Refused("Only admins can do this.", 403, "forbidden")
