"""One worker at a time writes a run. Expiry is by the database's clock, so workers' clocks need not agree."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import F, QuerySet
from django.db.models.expressions import CombinedExpression
from django.db.models.functions import Now

from runs.models import Lease

MAX_LOSSES = 5
# A run that has lost this many workers in a row may be what kills them.
SUSPECT_LOSSES = 3


class LeaseLost(Exception):
    """The run has changed hands, ended or been deleted. Nothing was written."""


def unclaimed() -> QuerySet[Lease]:
    return Lease.objects.filter(worker="", waiting=False)


def expired() -> QuerySet[Lease]:
    return Lease.objects.filter(expires__lt=Now())


def claim(run_id: UUID, worker: str) -> Lease | None:
    if not unclaimed().filter(run_id=run_id).update(worker=worker, epoch=F("epoch") + 1, expires=_deadline()):
        return None
    return Lease.objects.select_related("run").get(run_id=run_id)


def renew(worker: str, run_ids: Collection[UUID]) -> dict[UUID, int]:
    """Extend the leases that the worker still has, and give their epochs."""
    held = Lease.objects.filter(worker=worker, run_id__in=run_ids)
    held.update(expires=_deadline())
    return dict(held.values_list("run_id", "epoch"))


def release(leases: QuerySet[Lease], lost: bool = False) -> int:
    """Put runs up for any worker to take. Whoever had them can write no more."""
    return leases.update(worker="", expires=None, offered=None, epoch=F("epoch") + 1, losses=F("losses") + int(lost))


def give_up(lease: Lease) -> None:
    release(Lease.objects.filter(pk=lease.pk, epoch=lease.epoch))


def lock(run_id: UUID) -> Lease | None:
    """Keep everyone else off the run until this transaction ends. None means that it has ended."""
    return Lease.objects.select_for_update().filter(run_id=run_id).first()


def has_live_worker(lease: Lease) -> bool:
    return bool(lease.worker) and not expired().filter(pk=lease.pk).exists()


def _deadline() -> CombinedExpression:
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)
