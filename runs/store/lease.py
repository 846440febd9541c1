"""One worker at a time writes a run."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import F, QuerySet

from runs.models import Lease
from swarmstudio.database.leases import LeaseQuerySet
from swarmstudio.database.prepared import prepared

MAX_LOSSES = 5
# A run that has lost this many workers in a row may be what kills them, so a worker takes one such run at a time.
QUARANTINE_LOSSES = 3


class LeaseLost(Exception):
    """The run has changed hands, ended or been deleted. Nothing was written."""


def unclaimed() -> LeaseQuerySet[Lease]:
    return Lease.objects.filter(worker="", waiting=False)


def claim(run_id: UUID, worker: str) -> Lease | None:
    if not unclaimed().filter(run_id=run_id).claim(worker):
        return None
    return _with_its_run(run_id)[0]


@prepared
def _with_its_run(run_id: UUID) -> QuerySet[Lease]:
    lease = Lease.objects.filter(run_id=run_id).select_related("run__owner", "run__version__team")
    return lease.defer("run__version__team__draft", "run__version__team__typed")


def renew(worker: str, run_ids: Collection[UUID]) -> set[UUID]:
    """Extend the leases that the worker still has, and give the runs that it has lost."""
    held = Lease.objects.filter(worker=worker, run_id__in=run_ids)
    # Every run waits for this, and SQLite gives up the interpreter's lock at each row that it reads.
    return set() if held.renew() == len(run_ids) else {*run_ids} - {*held.values_list("run_id", flat=True)}


def release(leases: LeaseQuerySet[Lease], lost: bool = False) -> int:
    """Put runs up for any worker to take. Whoever had them can write no more."""
    return leases.release(offered=None, losses=F("losses") + int(lost))


def give_up(lease: Lease) -> None:
    release(Lease.objects.filter(pk=lease.pk, epoch=lease.epoch))


def lock(run_id: UUID) -> Lease | None:
    """Keep everyone else off the run until this transaction ends. None means that it has ended."""
    return Lease.objects.select_for_update().filter(run_id=run_id).first()


def has_live_worker(lease: Lease) -> bool:
    return bool(lease.worker) and not Lease.objects.expired().filter(pk=lease.pk).exists()
