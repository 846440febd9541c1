"""Waiting for a run on behalf of a client, who may hang up."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID

from django.http import Http404

from runs import actions
from runs.models import Run
from swarmstudio.database.connections import retry_during_outage

_AT_WORK = (Run.Status.QUEUED, Run.Status.RUNNING)
_stopping: set[asyncio.Task[Run]] = set()


async def settled(run: Run) -> Run:
    """The run, once it has ended or waits for a person."""
    began = time.monotonic()
    while (found := await retry_during_outage(_if_settled, run.id)) is None:  # noqa: ASYNC110 (another process ends it)
        # Looking less often as time passes adds at most a twentieth to the wait.
        await asyncio.sleep(min(1, max(0.02, (time.monotonic() - began) / 20)))
    return found


def _if_settled(run_id: UUID) -> Run | None:
    if Run.objects.filter(id=run_id, status__in=_AT_WORK).exists():
        return None
    run = Run.objects.filter(id=run_id).first()
    if run is None:
        raise Http404("The run was deleted.")
    return None if run.status in _AT_WORK else run


@asynccontextmanager
async def stopped_on_hang_up(run: Run) -> AsyncIterator[None]:
    """Django cancels a view, or closes its stream, when the client has gone."""
    try:
        yield
    except (asyncio.CancelledError, GeneratorExit):
        stop(run)
        raise


def stop(run: Run) -> None:
    # A task of its own, since the one that calls this is being cancelled.
    task = asyncio.create_task(retry_during_outage(actions.cancel_run, run, run.owner))
    _stopping.add(task)
    task.add_done_callback(_stopping.discard)
