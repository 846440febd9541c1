"""What one viewer is sent: every event once and in order, however its news arrives."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Hashable, Sequence
from typing import Protocol
from uuid import UUID

from django.db.models import QuerySet

from runs.live.frames import Frames
from runs.live.news import News, Piece
from runs.models import Run
from runs.store import log
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.database.prepared import prepared
from swarmstudio.engine.events import Json

PAGE = 5000
# News that waits for a slow viewer. What is dropped beyond this is read from the database later.
BACKLOG = 200


class AccessLost(Exception):
    pass


class Watcher(Hashable, Protocol):
    def may_see(self, run_ids: Collection[UUID]) -> set[UUID]: ...


class Feed:
    def __init__(
        self,
        run_id: UUID,
        viewer: Watcher,
        frames: Frames,
        send: Callable[[str], Awaitable[None]],
        for_output: bool = False,
    ) -> None:
        """A feed `for_output` needs no earlier run of the thread, and gets each reply's first word with no delay."""
        self.for_output = for_output
        self.run_id = run_id
        self.viewer = viewer
        self.lacks_text = True
        self.seq = frames.begins_after
        self._frames = frames
        self._send = send
        self._inbox: deque[News] = deque(maxlen=BACKLOG)
        self._heard = asyncio.Event()
        self._allowed = True
        self._lengths: dict[tuple[int, str], int] = {}

    def hear(self, news: News) -> None:
        self._inbox.append(news)
        self._heard.set()

    def turn_away(self) -> None:
        self._allowed = False
        self._heard.set()

    async def deliver(self) -> None:
        """Returns when the run has ended and all of it is sent. Raises AccessLost."""
        ended = await self._catch_up(first=True)
        while not ended:
            await self._heard.wait()
            self._heard.clear()
            if not self._allowed:
                raise AccessLost
            ended = await self._pass_on()

    async def _pass_on(self) -> bool:
        inbox = list(self._inbox)
        self._inbox.clear()
        lines: list[str] = []
        gap = False
        for news in inbox:
            missing = news.seq - self.seq - len(lines)
            if missing > len(news.lines) or (news.ended and not news.lines):
                gap = True
            elif missing > 0:
                lines += news.lines[-missing:]
        if gap and await self._catch_up():
            return True
        stream = [text for news in inbox for piece in news.pieces if (text := self._unseen(piece))]
        if stream or (lines and not gap):
            await self._emit([] if gap else lines, stream)
        return any(news.ended for news in inbox)

    async def _catch_up(self, first: bool = False) -> bool:
        while True:
            lines, ended = await retry_during_outage(_read, self.run_id, self.seq, not self.for_output)
            if lines or first:
                await self._emit(lines, [])
            if len(lines) < PAGE:
                return ended
            first = False

    async def _emit(self, lines: Sequence[str], stream: list[Json]) -> None:
        self.seq += len(lines)
        for frame in await self._frames.make(self.seq, lines, stream):
            await self._send(frame)

    def _unseen(self, piece: Piece) -> Json | None:
        had = self._lengths.get((piece.call, piece.channel), 0)
        if piece.offset > had:
            self.lacks_text = True
            return None
        text = piece.text[had - piece.offset :]
        self._lengths[piece.call, piece.channel] = had + len(text)
        return {"turn": piece.turn, "call": piece.call, "channel": piece.channel, "text": text} if text else None


def _read(run_id: UUID, after: int, history: bool) -> tuple[list[str], bool]:
    # In this order: a run that had ended before its events were read has no more of them.
    found = _status(run_id)
    if not found:
        raise AccessLost
    return log.lines(run_id, after, PAGE, history), found[0].finished


@prepared
def _status(run_id: UUID) -> QuerySet[Run]:
    return Run.objects.only("status").filter(id=run_id).order_by()
