"""The one event loop that all of a worker's runs share."""

import asyncio
import logging
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, TypeVar
from uuid import UUID, uuid4

from runs.live.audience import Audience
from runs.models import Lease
from runs.store import lease as leases
from runs.store import orders
from runs.store.append import Outcome
from runs.store.writer import Writer
from runs.worker import rights
from runs.worker.active_run import ActiveRun, Shared
from runs.worker.call_slots import CallSlots
from runs.worker.caps import Caps
from runs.worker.deletions import Deletions
from runs.worker.loop import RunsLoop
from runs.worker.sleep import SleepMeter
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.database.leases import renewal_seconds

T = TypeVar("T")
logger = logging.getLogger(__name__)

ORDER_SECONDS = 0.2
RESTART_SECONDS = 0.5
BACKGROUND_RUNS = 16
# Stopping takes at most the sum of these. A tool that is cut off makes its run wait for a person.
TOOL_GRACE_SECONDS = 0.5
CANCEL_SECONDS = 0.3
RELEASE_SECONDS = 0.7


class Host:
    def __init__(self, capacity: int, audiences: Sequence[Audience] = ()) -> None:
        self.id = uuid4().hex
        self.capacity = capacity
        self.background_capacity = max(1, min(BACKGROUND_RUNS, capacity // 2))
        # Beyond `capacity`, for users who have few runs here, so that nobody's crowd of runs keeps them waiting.
        self.headroom = max(1, capacity // 4)
        self.load = 0  # the runs that are held, or being claimed
        self._has_room = asyncio.Event()
        self.held: dict[UUID, ActiveRun] = {}
        self.stopping = False
        self.freed = asyncio.Event()
        self._loop = RunsLoop()
        self.writer = Writer(self._loop)
        deletions = Deletions()
        audiences = [*audiences, deletions]
        self._shared = shared = Shared(self.writer, CallSlots(self.writer), Caps(), SleepMeter(), audiences)
        self._tasks: set[Future[None]] = set()
        self._thread = threading.Thread(target=self._serve, name="runs", daemon=True)
        self._thread.start()
        for service in (
            self._renew_leases,
            self._pass_orders,
            self._pass_rights,
            deletions.serve,
            shared.slots.serve,
            shared.sleep.serve,
        ):
            self.keep_running(service)

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        """For work that nobody waits for. Its failure is logged."""
        self._tasks.add(task := self.submit(work))
        task.add_done_callback(self._note_end)

    def keep_running(self, service: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """If it fails, that is logged and it is started again."""
        self.start(_supervise(service))

    def carry_and_wait(self, run_id: UUID) -> None:
        if not self.stopping:
            with suppress(CancelledError):
                self.submit(self._carry_within_capacity(run_id)).result()

    async def carry(self, run_id: UUID) -> None:
        """Run it until it ends, waits or changes hands. Does nothing if it is not there to be taken."""
        outcome: Outcome | None = Outcome.REQUEUED
        self.load += 1
        try:
            while outcome is Outcome.REQUEUED and not self.stopping:
                lease = await self.writer.do(leases.claim, run_id, self.id)
                outcome = await self._hold(lease) if lease else None
        finally:
            self.load -= 1
            self._has_room.set()

    def background_room(self) -> int:
        return self.background_capacity - sum(active.background for active in self.held.values())

    def has_quarantined(self) -> bool:
        """A worker takes one such run at a time. If that is what kills workers, the others can then still finish."""
        return any(active.quarantined for active in self.held.values())

    def stop(self) -> None:
        if not self.stopping:
            self.stopping = True
            self.submit(self._hand_over()).add_done_callback(lambda _: self._loop.call_soon_threadsafe(self._loop.stop))
            self._thread.join(TOOL_GRACE_SECONDS + CANCEL_SECONDS + RELEASE_SECONDS + CANCEL_SECONDS)

    async def _carry_within_capacity(self, run_id: UUID) -> None:
        """A run that was taken into the headroom gets the next free slot, ahead of the queue."""
        while self.load >= self.capacity:
            self._has_room.clear()
            await self._has_room.wait()
        await self.carry(run_id)

    def _note_end(self, task: Future[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            logger.error("A task of the worker failed", exc_info=error)

    async def _hold(self, lease: Lease) -> Outcome | None:
        active = ActiveRun(lease, self._shared)
        no_room = (active.background and self.background_room() < 1) or (active.quarantined and self.has_quarantined())
        if no_room or self.stopping:
            await self.writer.do(leases.give_up, lease)
            return None
        if earlier := self.held.get(lease.run_id):
            earlier.lose()
        self.held[lease.run_id] = active
        try:
            return await active.run()
        finally:
            if self.held.get(lease.run_id) is active:
                del self.held[lease.run_id]
            if active.background or lease.losses:
                self.freed.set()

    async def _renew_leases(self) -> None:
        while True:
            await asyncio.sleep(renewal_seconds())
            if held := dict(self.held):
                for run_id in await self.writer.do(leases.renew, self.id, list(held)):
                    held[run_id].lose()

    async def _pass_orders(self) -> None:
        while True:
            await asyncio.sleep(ORDER_SECONDS)
            if self.held:
                for row in await self.writer.do(orders.for_worker, self.id):
                    if active := self.held.get(row.run_id):
                        active.order(row)

    async def _pass_rights(self) -> None:
        while True:
            await asyncio.sleep(rights.CHECK_SECONDS)
            if uses := {active: use for active in self.held.values() if (use := active.in_use())}:
                found = await retry_during_outage(rights.read, list(uses.values()))
                for active in uses:
                    if now := found.get(active.lease.run_id):
                        active.update(now)

    async def _hand_over(self) -> None:
        if stops := [asyncio.create_task(active.stop(TOOL_GRACE_SECONDS)) for active in self.held.values()]:
            await asyncio.wait(stops, timeout=TOOL_GRACE_SECONDS + CANCEL_SECONDS)
        release = self.writer.do(leases.release, Lease.objects.filter(worker=self.id))
        await asyncio.wait([release], timeout=RELEASE_SECONDS)
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=CANCEL_SECONDS)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop):
            self._loop.run_forever()
            self.writer.close(CANCEL_SECONDS)


async def _supervise(service: Callable[[], Coroutine[Any, Any, None]]) -> None:
    while True:
        try:
            return await service()
        except Exception:
            logger.exception("The worker's service %s failed, and is started again", service.__qualname__)
        await asyncio.sleep(RESTART_SECONDS)
