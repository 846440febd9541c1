"""Running runs in this process, with no broker: for the `run` and `eval` commands."""

import asyncio
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Self
from uuid import UUID

from django.conf import settings
from django.db.models.functions import Now

from runs import dispatch
from runs.live.audience import Audience
from runs.live.publisher import Publisher
from runs.models import Lease, Run
from runs.store import lease as leases
from runs.worker import CONCURRENCY, telemetry
from runs.worker.host import Host
from runs.worker.sweeper import reclaim
from swarmstudio.database.connections import retry_during_outage

POLL_SECONDS = 0.5


class LocalWorker:
    """While it is open, every run that this process starts or answers is run here. Closing it hands them over."""

    def __init__(self, audiences: Sequence[Audience] = ()) -> None:
        self._audiences = [*audiences, *telemetry.audiences()]
        self._busy: Counter[UUID] = Counter()
        self._changed = threading.Condition()
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        # Without Redis no news can reach a studio, which then finds our events by its slow tick.
        publishers = [Publisher()] if settings.REDIS_URL else []
        self._host = Host(CONCURRENCY, [*self._audiences, *publishers])
        self._background = asyncio.Semaphore(self._host.background_capacity)
        for service in (self._reserve, *(publisher.serve for publisher in publishers)):
            self._host.keep_running(service)
        self._exit.callback(telemetry.flush)
        self._exit.callback(self._host.stop)
        self._exit.enter_context(dispatch.diverted_to(self.take))
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def take(self, run: Run) -> None:
        with self._changed:
            self._busy[run.id] += 1
        self._host.start(self._see_through(run.id, run.background))

    def wait(self, timeout: float | None = None) -> bool:
        """Whether every run has ended or waits for a person."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._busy, timeout)

    async def _see_through(self, run_id: UUID, background: bool) -> None:
        try:
            async with self._background if background else asyncio.Lock():
                await self._host.carry(run_id)
                # Another process has it, or had it and died.
                while await retry_during_outage(Lease.objects.filter(run_id=run_id, waiting=False).exists):
                    await asyncio.sleep(POLL_SECONDS)
                    await retry_during_outage(reclaim, self._host.id, list(self._host.held))
                    await self._host.carry(run_id)
        finally:
            with self._changed:
                self._busy -= Counter([run_id])
                self._changed.notify_all()

    async def _reserve(self) -> None:
        """Keep the sweeper of a studio that shares this database off the runs that are queued here."""
        while True:
            await asyncio.sleep(min(1, settings.LEASE_SECONDS / 4))
            with self._changed:
                queued = [run_id for run_id in self._busy if run_id not in self._host.held]
            if queued:
                await retry_during_outage(_offer_afresh, queued)


def _offer_afresh(run_ids: Sequence[UUID]) -> None:
    leases.unclaimed().filter(run_id__in=run_ids).update(offered=Now())
