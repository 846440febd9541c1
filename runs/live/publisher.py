"""A worker's side of the live view: stored events go out at once, and streamed text in batches."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from runs.live import layer
from runs.live.audience import Audience, Follower, Following
from runs.live.news import BUNDLE, News, Piece
from swarmstudio.engine.events import Event, RunEnded, Spent
from swarmstudio.engine.ports import Channel
from swarmstudio.text import storable

TEXT_SECONDS = 0.05
# A batch costs a frame for each viewer, so a crowded worker sends fewer and larger ones.
TEXT_SECONDS_A_RUN = 0.002
LONGEST_TEXT_SECONDS = 0.4
# So many pieces of a reply go out unbatched to someone who waits for its first word.
FIRST_PIECES = 3
# However fast runs go, hubs get no more than one bundle in this time.
PAUSE_SECONDS = 0.01
# Hubs repeat themselves much more often than this, so one that is silent for so long is gone.
WATCH_SECONDS = 10
REJOIN_SECONDS = 2
# What waits while the channel layer hangs. Viewers read whatever is dropped from the database.
BACKLOG = 5000


@dataclass
class _Text:
    turn: int
    parts: list[str] = field(default_factory=list)
    sent_parts: int = 0
    sent_length: int = 0


class _Broadcast(Follower):
    """One run's news."""

    def __init__(self, publisher: "Publisher", run: str, seq: int) -> None:
        self._publisher = publisher
        self._run = run
        self._seq = seq
        self._texts: dict[tuple[int, Channel], _Text] = {}

    def stored(self, events: Sequence[Event], lines: Sequence[str]) -> None:
        self._seq = events[-1].seq
        for event in events:
            if isinstance(event, Spent):
                self._texts = {
                    key: text for key, text in self._texts.items() if key[0] > event.seq or text.turn != event.turn
                }
        self._publisher.post(News(self._run, self._seq, lines, ended=isinstance(events[-1], RunEnded)))

    def streamed(self, turn: int, call: int, channel: Channel, text: str) -> None:
        if (call, channel) not in self._texts:
            self._texts[call, channel] = _Text(turn)
        parts = self._texts[call, channel].parts
        parts.append(text)
        if channel == "text" and len(parts) <= FIRST_PIECES and self._publisher.is_awaited(self._run):
            self.post_text()
        self._publisher.note_text(self)

    def close(self) -> None:
        self._texts.clear()
        if self._publisher.runs.get(self._run) is self:
            del self._publisher.runs[self._run]

    def post_text(self, from_the_start: bool = False) -> None:
        if self._publisher.is_watched(self._run):
            pieces = list(self._unsent(from_the_start))
            if pieces or from_the_start:
                self._publisher.post(News(self._run, self._seq, pieces=pieces))

    def _unsent(self, from_the_start: bool) -> Iterator[Piece]:
        for (call, channel), text in self._texts.items():
            if from_the_start:
                text.sent_parts = text.sent_length = 0
            if call <= self._seq and (fresh := storable("".join(text.parts[text.sent_parts :]))):
                yield Piece(text.turn, call, channel, text.sent_length, fresh)
                text.sent_parts = len(text.parts)
                text.sent_length += len(fresh)


@dataclass(frozen=True)
class _Watch:
    runs: frozenset[str]
    eager: frozenset[str]
    until: float


class Publisher(Audience):
    def __init__(self) -> None:
        self.runs: dict[str, _Broadcast] = {}
        self._hubs: dict[str, _Watch] = {}
        self._outbox: deque[News] = deque(maxlen=BACKLOG)
        self._posted = asyncio.Event()
        self._streaming: set[_Broadcast] = set()

    def follow(self, following: Following) -> Follower:
        run = str(following.run.id)
        self.runs[run] = _Broadcast(self, run, following.state.seq)
        return self.runs[run]

    async def serve(self) -> None:
        channel = await layer.new_channel()
        async with asyncio.TaskGroup() as group:
            for part in (self._stay_joined(channel), self._listen(channel), self._send()):
                group.create_task(part)

    def is_watched(self, run: str) -> bool:
        return any(run in watch.runs for watch in self._hubs.values())

    def is_awaited(self, run: str) -> bool:
        return any(run in watch.eager for watch in self._hubs.values())

    def post(self, news: News) -> None:
        if self.is_watched(news.run):
            self._outbox.append(news)
            self._posted.set()

    def note_text(self, broadcast: _Broadcast) -> None:
        """Each run has its own timer: one batch for all would hold up any handoff that came just behind it."""
        if broadcast not in self._streaming:
            seconds = min(max(TEXT_SECONDS, TEXT_SECONDS_A_RUN * len(self.runs)), LONGEST_TEXT_SECONDS)
            asyncio.get_running_loop().call_later(seconds, self._post_text, broadcast)
            self._streaming.add(broadcast)

    def _post_text(self, broadcast: _Broadcast) -> None:
        self._streaming.remove(broadcast)
        broadcast.post_text()

    async def _stay_joined(self, channel: str) -> None:
        while True:
            await layer.join(layer.WORKERS, channel)
            await asyncio.sleep(REJOIN_SECONDS)
            self._hubs = {hub: watch for hub, watch in self._hubs.items() if watch.until > time.monotonic()}

    async def _listen(self, channel: str) -> None:
        async for message in layer.messages(channel):
            before = self._hubs.get(message["hub"])
            runs, eager = frozenset(message["runs"].split()), frozenset(message["eager"].split())
            self._hubs[message["hub"]] = _Watch(runs, eager, time.monotonic() + WATCH_SECONDS)
            behind = runs.difference(before.runs if before else ()).union(message["behind"].split())
            for run in behind & self.runs.keys():
                self.runs[run].post_text(from_the_start=True)

    async def _send(self) -> None:
        while True:
            await self._posted.wait()
            self._posted.clear()
            outbox = list(self._outbox)
            self._outbox.clear()
            for hub, watch in list(self._hubs.items()):
                if bundle := [news for news in outbox if news.run in watch.runs]:
                    await layer.send(hub, {"type": "news", "bundle": BUNDLE.dump_json(bundle)})
            await asyncio.sleep(PAUSE_SECONDS)
