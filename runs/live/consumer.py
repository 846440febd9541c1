"""The socket of one run: `/ws/runs/ID?after=SEQ`, with `&view=1` for the inspector."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.http import QueryDict

from designer.models import Version
from runs.live import observed
from runs.live.feed import AccessLost, Feed
from runs.live.frames import EventFrames, Frames, ViewFrames
from runs.live.hub import current_hub
from runs.live.viewer import Viewer, is_from_our_pages
from runs.models import TRACE, Run
from swarmstudio import bounded
from swarmstudio.database.connections import in_thread, outage_of
from swarmstudio.engine.graph import Graph

logger = logging.getLogger(__name__)

ALL_SENT = 1000
NO_ACCESS = 4403
TRY_AGAIN = 4500

Send = Callable[[str], Awaitable[None]]
Deliver = Callable[[Send], Awaitable[None]]


class RunConsumer(AsyncWebsocketConsumer):
    # The hub listens for all sockets, so that none needs a channel of its own.
    channel_layer_alias = ""
    _delivery: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        query = QueryDict(self.scope["query_string"])
        run_id, viewer = UUID(self.scope["url_route"]["kwargs"]["id"]), Viewer.of(headers)
        try:
            deliver = await in_thread(_delivery_for, viewer, run_id, query) if is_from_our_pages(headers) else None
        except Exception as error:
            if not outage_of(error):
                raise
            deliver = None
        if deliver is None:
            await self.close()
            return
        await self.accept()
        bounded.work_for(await in_thread(viewer.user_id))
        self._delivery = asyncio.create_task(self._deliver(run_id, deliver))

    async def disconnect(self, code: int) -> None:
        if self._delivery:
            self._delivery.cancel()

    async def _deliver(self, run_id: UUID, deliver: Deliver) -> None:
        try:
            await deliver(self.send)
        except AccessLost:
            await self.close(NO_ACCESS)
        except Exception:
            logger.exception("Feeding a viewer of run %s failed", run_id)
            await self.close(TRY_AGAIN)
        else:
            await self.close(ALL_SENT)


class NoSuchSocket(AsyncWebsocketConsumer):
    channel_layer_alias = ""

    async def connect(self) -> None:
        await self.close()


def _delivery_for(viewer: Viewer, run_id: UUID, query: QueryDict) -> Deliver | None:
    after = query.get("after") or "0"
    if not (after.isdecimal() and len(after) < 20 and viewer.may_see([run_id])):
        return None
    is_observed = Run.objects.filter(id=run_id, source=TRACE).exists()
    if query.get("view") == "1":
        if is_observed:
            return partial(observed.to_the_page, run_id, viewer)
        return partial(_feed, run_id, viewer, ViewFrames(Graph(Version.objects.get(runs=run_id).spec), int(after)))
    if is_observed:
        return partial(observed.to_a_program, run_id, viewer, int(after))
    return partial(_feed, run_id, viewer, EventFrames(int(after)))


async def _feed(run_id: UUID, viewer: Viewer, frames: Frames, send: Send) -> None:
    with current_hub().serving(feed := Feed(run_id, viewer, frames, send)):
        await feed.deliver()
