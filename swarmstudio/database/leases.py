"""The one lease: a right that lapses unless its holder renews it. Runs, jobs and call slots are all held this way.

Expiry is by the database's clock, so the clocks of workers need not agree.
"""

from datetime import timedelta
from typing import Any, Self, TypeVar

from django.conf import settings
from django.db import models
from django.db.models import F
from django.db.models.expressions import CombinedExpression
from django.db.models.functions import Now

Row = TypeVar("Row", bound=models.Model)


def deadline() -> CombinedExpression:
    """When a lease that is taken or renewed now runs out."""
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)


def renewal_seconds() -> float:
    return float(settings.LEASE_SECONDS) / 4


class LeaseQuerySet(models.QuerySet[Row]):
    def expired(self) -> Self:
        return self.filter(expires__lt=Now())

    def claim(self, worker: str, **changes: object) -> int:
        """The filter says which rows are free. Of two workers that claim one at once, only one changes it."""
        return self.update(worker=worker, epoch=F("epoch") + 1, expires=deadline(), **changes)

    def renew(self) -> int:
        return self.update(expires=deadline())

    def release(self, **changes: object) -> int:
        return self.update(worker="", epoch=F("epoch") + 1, expires=None, **changes)

    def epochs(self) -> dict[Any, int]:
        """By primary key. A holder that finds another epoch than the one that it claimed has lost the lease."""
        return dict(self.values_list("pk", "epoch"))


class Leased(models.Model):
    epoch = models.PositiveIntegerField(default=0, help_text="Goes up whenever the lease changes hands.")
    worker = models.CharField(max_length=32, blank=True)
    expires = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True
