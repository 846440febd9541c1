"""Asking for work. A job is a row in the caller's transaction, so it exists exactly if the caller's change does."""

import threading
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models.functions import Now

from swarmstudio.database import leases
from swarmstudio.jobs import registry
from swarmstudio.jobs.models import Job

# Wakes this process's runner. Those of other processes find a job when they next look.
added = threading.Event()


def add(
    kind: str,
    key: object,
    arguments: Mapping[str, Any] | None = None,
    *,
    owner: object = "",
    due: datetime | None = None,
    reserved: bool = False,
) -> None:
    """There is one job for each kind and key. Adding it again replaces its arguments and its due time.

    If an attempt is under way, the job is done once more after it: that is how a job schedules its own next time.
    A `reserved` job is left alone for one lease, in which the caller opens a `JobRunner` for it.
    """
    job = Job(kind=kind, key=str(key), arguments=dict(arguments or {}), owner=str(owner), request=uuid4())
    job.due, job.expires = due or Now(), leases.deadline() if reserved else None
    Job.objects.bulk_create(
        [job],
        update_conflicts=True,
        unique_fields=["kind", "key"],
        update_fields=["arguments", "owner", "due", "request", "attempts", "error"],
    )
    transaction.on_commit(added.set)


def cancel(kind: str, key: object) -> None:
    Job.objects.filter(kind=kind, key=str(key)).delete()


def do_now(kind: str, key: object) -> None:
    """Do an `atomic` job in the caller's transaction, where a change must never be seen without what follows it."""
    with transaction.atomic():
        registry.kinds()[kind].work(registry.Attempt(str(key)))
