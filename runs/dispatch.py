"""Telling workers that a run is theirs to take. A message may be lost or come twice: the lease decides."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models.functions import Now

from runs.models import Lease, Run
from swarmstudio.celery import app

logger = logging.getLogger(__name__)

TASK = "runs.carry"

_taker: Callable[[Run], None] | None = None


def offer(run: Run) -> None:
    """Takes effect when the transaction commits. Background runs are left for workers to fetch when they have room."""
    if run.background and not _taker:
        return
    Lease.objects.filter(run_id=run.id).update(offered=Now())
    transaction.on_commit(partial(_taker, run) if _taker else partial(send, run.id))


def send(run_id: UUID) -> bool:
    try:
        app.send_task(TASK, [str(run_id)], retry=False, ignore_result=True)
    except Exception as error:  # Each broker's client has errors of its own, and the run is stored whatever they are.
        logger.warning("Run %s will be taken up when the broker is back: %s", run_id, error)
        return False
    return True


@contextmanager
def diverted_to(taker: Callable[[Run], None]) -> Iterator[None]:
    """Keep every run that this process offers from the broker."""
    global _taker
    before, _taker = _taker, taker
    try:
        yield
    finally:
        _taker = before
