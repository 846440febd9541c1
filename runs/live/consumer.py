"""The socket of one run: `/ws/runs/ID?after=SEQ`, with `&view=1` for the inspector."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from uuid import UUID

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer
from django.http import QueryDict

from designer.models import Version
from runs.access import payer_id, runs_for
from runs.live import observed
from runs.live.feed import AccessLost, Feed
from runs.live.frames import EventFrames, Frames, ViewFrames
from runs.live.hub import current_hub
from runs.live.viewer import Viewer, is_from_our_pages
from runs.models import TRACE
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

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Channels' own first goes to a thread, to close database connections that we never open there."""
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        query = QueryDict(self.scope["query_string"])
        run_id, viewer = UUID(self.scope["url_route"]["kwargs"]["id"]), Viewer.of(headers)
        try:
            admitted = await in_thread(_admit, viewer, run_id, query) if is_from_our_pages(headers) else None
        except Exception as error:
            if not outage_of(error):
                raise
            admitted = None
        if admitted is None:
            await self.close()
            return
        payer, deliver = admitted
        await self.accept()
        bounded.work_for(payer)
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


def _admit(viewer: Viewer, run_id: UUID, query: QueryDict) -> tuple[int, Deliver] | None:
    """The user whose fair share the socket uses, and what feeds it."""
    after = query.get("after") or "0"
    if not (after.isdecimal() and len(after) < 20 and (actor := viewer.actor())):
        return None
    if (source := runs_for(actor).filter(id=run_id).values_list("source", flat=True).first()) is None:
        return None
    return payer_id(actor), _delivery_for(viewer, run_id, source == TRACE, query.get("view") == "1", int(after))


def _delivery_for(viewer: Viewer, run_id: UUID, is_observed: bool, is_page: bool, after: int) -> Deliver:
    if is_page:
        if is_observed:
            return partial(observed.to_the_page, run_id, viewer)
        return partial(_feed, run_id, viewer, ViewFrames(Graph(Version.objects.get(runs=run_id).spec), after))
    if is_observed:
        return partial(observed.to_a_program, run_id, viewer, after)
    return partial(_feed, run_id, viewer, EventFrames(after))


async def _feed(run_id: UUID, viewer: Viewer, frames: Frames, send: Send) -> None:
    with current_hub().serving(feed := Feed(run_id, viewer, frames, send)):
        await feed.deliver()
