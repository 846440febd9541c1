"""A web server's side of the live view: one subscription and one slow tick for all of its viewers."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from django.db.models import QuerySet

from runs.live import layer
from runs.live.feed import Feed, Watcher
from runs.live.news import BUNDLE, News
from runs.models import Lease
from swarmstudio.database.connections import in_thread, outage_of
from swarmstudio.database.prepared import prepared

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.5
ACCESS_SECONDS = 2
PAUSE_SECONDS = 0.02


class Hub:
    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self._feeds: dict[str, set[Feed]] = {}
        self._heard_of: set[Feed] = set()  # since the last tick. Any news says how far its run is stored
        self._joined = asyncio.Event()
        self._tasks = [asyncio.create_task(self._subscribe()), asyncio.create_task(self._tick())]

    @contextmanager
    def serving(self, feed: Feed) -> Iterator[None]:
        run = str(feed.run_id)
        self._feeds.setdefault(run, set()).add(feed)
        self._joined.set()
        try:
            yield
        finally:
            self._feeds[run].remove(feed)
            if not self._feeds[run]:
                del self._feeds[run]

    def _all(self) -> list[Feed]:
        return [feed for feeds in self._feeds.values() for feed in feeds]

    async def _subscribe(self) -> None:
        channel = await layer.new_channel()
        await asyncio.gather(self._listen(channel), self._announce(channel))

    async def _listen(self, channel: str) -> None:
        async for message in layer.messages(channel):
            for news in BUNDLE.validate_json(message["bundle"]):
                for feed in self._feeds.get(news.run, ()):
                    feed.hear(news)
                    self._heard_of.add(feed)

    async def _announce(self, channel: str) -> None:
        """Said again and again, so that a worker that starts later, or missed it, soon knows too."""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._joined.wait(), TICK_SECONDS if self._feeds else None)
            self._joined.clear()
            behind = [feed for feed in self._all() if feed.lacks_text]
            for feed in behind:
                feed.lacks_text = False
            runs = {"runs": " ".join(self._feeds), "behind": " ".join(str(feed.run_id) for feed in behind)}
            runs["eager"] = " ".join(str(feed.run_id) for feed in self._all() if feed.for_output)
            await layer.broadcast(layer.WORKERS, {"type": "watch", "hub": channel, **runs})
            await asyncio.sleep(PAUSE_SECONDS)

    async def _tick(self) -> None:
        checked = 0.0
        while True:
            await asyncio.sleep(TICK_SECONDS)
            heard_of, self._heard_of = self._heard_of, set()
            if not (feeds := self._all()):
                continue
            try:
                if time.monotonic() - checked > ACCESS_SECONDS:
                    for feed in await in_thread(_turned_away, feeds):
                        feed.turn_away()
                    checked = time.monotonic()
                if silent := [feed for feed in feeds if feed not in heard_of]:
                    await _tell_what_is_stored(silent)
            except Exception as error:
                if outage_of(error):
                    logger.debug("Viewers are waiting for the database: %s", error)
                else:
                    logger.exception("Checking on viewers failed")


_hub: Hub | None = None


def current_hub() -> Hub:
    global _hub
    if _hub is None or _hub.loop is not asyncio.get_running_loop():
        _hub = Hub()
    return _hub


async def _tell_what_is_stored(feeds: Collection[Feed]) -> None:
    seqs = dict(await in_thread(_last_seqs, {feed.run_id for feed in feeds}))
    for feed in feeds:
        if feed.run_id not in seqs:
            feed.hear(News(str(feed.run_id), feed.seq, ended=True))
        elif seqs[feed.run_id] > feed.seq:
            feed.hear(News(str(feed.run_id), seqs[feed.run_id]))


@prepared
def _last_seqs(run_ids: Collection[UUID]) -> QuerySet[Lease, tuple[UUID, int]]:
    return Lease.objects.filter(run_id__in=run_ids).values_list("run_id", "seq")


def _turned_away(feeds: Collection[Feed]) -> list[Feed]:
    watched: dict[Watcher, set[UUID]] = defaultdict(set)
    for feed in feeds:
        watched[feed.viewer].add(feed.run_id)
    allowed = {viewer: viewer.may_see(run_ids) for viewer, run_ids in watched.items()}
    return [feed for feed in feeds if feed.run_id not in allowed[feed.viewer]]
