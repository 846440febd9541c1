"""Keeping PostgreSQL from reading run after run for something that only old runs have."""

from typing import Any

from django.db.models import Q, QuerySet

from runs.models import Run

_NEWEST = 300
_ENOUGH = 5
_NO_LIMIT = 2**31


def quickest(condition: Q, ids: QuerySet[Any, Any]) -> Q:
    """The condition, or the same one put as `ids`, whichever fills a page of the newest runs sooner.

    The planner assumes that matches are spread evenly over time, but a retired model's are all old.
    """
    newest = Run.objects.filter(pk__in=list(Run.objects.values_list("pk", flat=True)[:_NEWEST]))
    if newest.filter(condition).count() >= _ENOUGH:
        return condition
    # A limit stops the planner from merging the subquery back into a walk by date.
    return Q(pk__in=ids.order_by()[:_NO_LIMIT])
