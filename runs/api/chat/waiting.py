"""Waiting for a run on behalf of a client, who may hang up."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404

from runs import actions
from runs.api.chat.completion import Completion
from runs.models import AT_WORK, Run
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.database.prepared import first, prepared
from swarmstudio.web import admission

_GATHER_SECONDS = 0.02
_next_look: dict[asyncio.AbstractEventLoop, tuple[set[UUID], asyncio.Task[set[UUID]]]] = {}
_stopping: set[asyncio.Task[Run]] = set()


async def settled(run: Run) -> Run:
    """The run, once it has ended or waits for a person."""
    admission.make_way()
    began = time.monotonic()
    while await _is_at_work(run.id) or (found := await retry_during_outage(_if_settled, run.id)) is None:  # noqa: ASYNC110
        # Looking less often as time passes adds at most a twentieth to the wait.
        await asyncio.sleep(min(1, (time.monotonic() - began) / 20))
    return found


async def _is_at_work(run_id: UUID) -> bool:
    """All who ask within a moment share one query, so that hundreds of waiting clients do not fill the threads."""
    loop = asyncio.get_running_loop()
    if loop not in _next_look:
        _next_look[loop] = set(), asyncio.create_task(_look(loop))
    asked, look = _next_look[loop]
    asked.add(run_id)
    return run_id in await asyncio.shield(look)


async def _look(loop: asyncio.AbstractEventLoop) -> set[UUID]:
    try:
        await asyncio.sleep(_GATHER_SECONDS)
    finally:
        asked, _ = _next_look.pop(loop)
    return set(await retry_during_outage(_at_work, asked))


@prepared
def _at_work(run_ids: Collection[UUID]) -> QuerySet[Run, UUID]:
    return Run.objects.filter(id__in=run_ids, status__in=AT_WORK).order_by().values_list("id", flat=True)


@prepared
def _run(run_id: UUID) -> QuerySet[Run]:
    return Run.objects.filter(id=run_id)


def _if_settled(run_id: UUID) -> Run | None:
    run = first(_run(run_id))
    if run is None:
        raise Http404("The run was deleted.")
    return None if run.status in AT_WORK else run


async def has_settled(run: Run) -> bool:
    """Its log still ends with the wait for a moment after an answer is given."""
    return await retry_during_outage(_if_settled, run.id) is not None


class _WhileItExists:
    """Whoever started a run may follow it to its end."""

    def may_see(self, run_ids: Collection[UUID]) -> set[UUID]:
        return set(Run.objects.filter(id__in=run_ids).order_by().values_list("id", flat=True))


WHILE_IT_EXISTS = _WhileItExists()


@asynccontextmanager
async def stopped_on_hang_up(completion: Completion) -> AsyncIterator[None]:
    """Django cancels a view, or closes its stream, when the client has gone."""
    try:
        yield
    except (asyncio.CancelledError, GeneratorExit):
        stop(completion)
        raise


def stop(completion: Completion) -> None:
    """A message that was kept waits for a run that is not its own."""
    if completion.sent.how == "kept":
        return
    # A task of its own, since the one that calls this is being cancelled.
    task = asyncio.create_task(retry_during_outage(actions.cancel_run, completion.sent.run, completion.actor))
    _stopping.add(task)
    task.add_done_callback(_stopping.discard)
