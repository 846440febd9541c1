"""The socket of one run: `/ws/runs/ID?after=SEQ`, with `&view=1` for the inspector."""

import asyncio
import logging
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.http import QueryDict

from designer.models import Version
from runs.live.feed import AccessLost, Feed
from runs.live.frames import EventFrames, Frames, ViewFrames
from runs.live.hub import current_hub
from runs.live.viewer import Viewer, is_from_our_pages
from swarmstudio import bounded
from swarmstudio.database.connections import in_thread, outage_of
from swarmstudio.engine.graph import Graph

logger = logging.getLogger(__name__)

ALL_SENT = 1000
NO_ACCESS = 4403
TRY_AGAIN = 4500


class RunConsumer(AsyncWebsocketConsumer):
    # The hub listens for all sockets, so that none needs a channel of its own.
    channel_layer_alias = ""
    _delivery: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        query = QueryDict(self.scope["query_string"])
        run_id, viewer = UUID(self.scope["url_route"]["kwargs"]["id"]), Viewer.of(headers)
        try:
            frames = await in_thread(_frames_for, viewer, run_id, query) if is_from_our_pages(headers) else None
        except Exception as error:
            if not outage_of(error):
                raise
            frames = None
        if frames is None:
            await self.close()
            return
        await self.accept()
        bounded.work_for(await in_thread(viewer.user_id))
        self._delivery = asyncio.create_task(self._deliver(Feed(run_id, viewer, frames, self.send)))

    async def disconnect(self, code: int) -> None:
        if self._delivery:
            self._delivery.cancel()

    async def _deliver(self, feed: Feed) -> None:
        try:
            with current_hub().serving(feed):
                await feed.deliver()
        except AccessLost:
            await self.close(NO_ACCESS)
        except Exception:
            logger.exception("Feeding a viewer of run %s failed", feed.run_id)
            await self.close(TRY_AGAIN)
        else:
            await self.close(ALL_SENT)


class NoSuchSocket(AsyncWebsocketConsumer):
    channel_layer_alias = ""

    async def connect(self) -> None:
        await self.close()


def _frames_for(viewer: Viewer, run_id: UUID, query: QueryDict) -> Frames | None:
    after = query.get("after") or "0"
    if not (after.isdecimal() and len(after) < 20 and viewer.may_see([run_id])):
        return None
    if query.get("view") == "1":
        return ViewFrames(Graph(Version.objects.get(runs=run_id).spec), int(after))
    return EventFrames(int(after))
