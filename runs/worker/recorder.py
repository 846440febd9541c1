"""Storing one run's events for its driver, and keeping its summary close behind them."""

import asyncio
import time
from collections.abc import Callable, Sequence

from runs.live.audience import Following
from runs.store import summary
from runs.store.append import Append, Outcome
from runs.store.writer import Writer
from swarmstudio.engine.events import Answered, Asked, Event, RunEnded, RunResumed, RunWaiting

# A summary grows with its run, so a fast run writes it no more often than this.
SUMMARY_SECONDS = 0.25
_NEWS_FOR_LISTS = (RunResumed, RunWaiting, RunEnded, Asked, Answered)


class Recorder:
    def __init__(
        self,
        following: Following,
        epoch: int,
        writer: Writer,
        stored: Callable[[Append], None],
        charge: Callable[[float], None] | None,
    ) -> None:
        self.outcome = Outcome.GOES_ON
        self._run, self._graph, self._state = following.run, following.graph, following.state
        self._epoch = epoch
        self._writer = writer
        self._stored = stored
        self._charge = charge
        self._seq = self._state.seq
        self._shown = dict(self._state.memory)
        self._tags: set[tuple[str, str]] = set()
        self._written: summary.Columns = {}
        self._summarised = 0.0
        self._timer: asyncio.TimerHandle | None = None

    async def append(self, events: Sequence[Event]) -> None:
        append = Append(self._run, self._epoch, self._seq, events, charge=self._charge)
        # Copied, because the writer's thread reads it while the run goes on. Deleted facts stay in it, so that
        # they are also taken out of a request that was made just before.
        append.shown = self._shown = {
            scope: self._shown.get(scope, {}) | facts for scope, facts in self._state.memory.items()
        }
        if self._state.ended:
            append.calls = self._state.calls
        self._seq += len(events)
        due = self._summarised + SUMMARY_SECONDS - time.monotonic()
        if due <= 0 or any(isinstance(event, _NEWS_FOR_LISTS) for event in events):
            self._summarise(append)
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(due, self._catch_up)
        self.outcome = await self._writer.append(append)
        self._stored(append)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _catch_up(self) -> None:
        self._timer = None
        # A state that is ahead of the log has an append coming, and must not be shown before it.
        if self._state.seq == self._seq:
            append = Append(self._run, self._epoch, self._seq, ())
            self._summarise(append)
            self._writer.append(append).cancel()

    def _summarise(self, append: Append) -> None:
        self.close()
        self._summarised = time.monotonic()
        columns = summary.columns(self._graph, self._state)
        tags = summary.tags(columns) - self._tags
        self._tags |= tags
        if self._run.started is None:
            self._run.started = columns["started"] = append.events[0].at
        # `pending` is always written, since an answer changes it behind our back.
        changed = {name: value for name, value in columns.items() if self._written.get(name, ...) != value}
        append.summary, append.tags, self._written = changed | {"pending": columns["pending"]}, list(tags), columns
