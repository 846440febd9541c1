"""Keeping PostgreSQL from reading run after run for something that only old runs have."""

from typing import Any

from django.db.models import BooleanField, Func, Q, QuerySet, Subquery

from runs.models import Run

_NEWEST = 300
_ENOUGH = 5


def quickest(condition: Q, ids: QuerySet[Any, Any]) -> Q:
    """The condition, or the same one put as `ids`, whichever fills a page of the newest runs sooner.

    The planner assumes that matches are spread evenly over time, but a retired model's are all old.
    """
    newest = Run.objects.filter(pk__in=list(Run.objects.values_list("pk", flat=True)[:_NEWEST]))
    if newest.filter(condition).count() >= _ENOUGH:
        return condition
    # IS TRUE rules out a join, and the array hides how many ids there are. That leaves one look in a hash table for
    # each run; given a choice, the planner may hold each run against each id.
    every = Subquery(ids.order_by(), template="SELECT unnest(ARRAY(%(subquery)s))")
    return Q(Func("pk", every, template="(%(expressions)s)) IS TRUE", arg_joiner=" IN (", output_field=BooleanField()))
