"""Finds the runs that nobody is looking after. Every worker sweeps, and it does no harm when they overlap."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.db.models.functions import Now

from runs import dispatch
from runs.models import Lease
from runs.store import ending
from runs.store import lease as leases
from runs.worker.host import Host
from swarmstudio.database.connections import in_thread, leased_transaction, outage_of, retry_during_outage
from swarmstudio.engine.ports import Stop

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 0.5
PAUSE_SECONDS = 0.05
HEARTBEAT_SECONDS = 5
# A run that is unclaimed this long after it was sent, while a worker has room, has lost its message.
MESSAGE_SECONDS = 4
LOOK_AHEAD = 1000
SHARE_SECONDS = 0.15

WORKER_LOST = Stop(
    "worker_lost",
    f"The run lost its worker {leases.MAX_LOSSES} times without getting any further. "
    "Look in the workers' logs for what ends them, such as running out of memory.",
)


class Sweeper:
    def __init__(self, host: Host, heartbeat: Callable[[], None] | None = None) -> None:
        self._heartbeat = heartbeat
        self._host = host
        self._quiet_until = 0.0
        self._beaten = 0.0

    async def serve(self) -> None:
        while not self._host.stopping:
            try:
                await self._sweep()
            except Exception as error:
                if outage_of(error):
                    logger.debug("The sweep is waiting for the database: %s", error)
                    # No worker could renew its leases meanwhile, so give them the time to do that.
                    self._quiet_until = time.monotonic() + settings.LEASE_SECONDS
                else:
                    logger.exception("The sweep failed")
            await asyncio.sleep(PAUSE_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._host.freed.wait(), SWEEP_SECONDS)
            self._host.freed.clear()

    async def share_out(self) -> None:
        """The queue is first come, first served. A busy worker looks past it, for users who have few runs here."""
        host = self._host
        while not host.stopping:
            await asyncio.sleep(SHARE_SECONDS)
            if len(host.held) * 2 >= host.capacity and (room := host.capacity + host.headroom - host.load) > 0:
                held = Counter(active.lease.run.owner_id for active in host.held.values())
                for run_id in await retry_during_outage(fair_share, held, min(room, host.headroom)):
                    host.start(host.carry(run_id))

    async def _sweep(self) -> None:
        host, began = self._host, time.monotonic()
        if await in_thread(Lease.objects.filter(waiting=False).exists):
            # The pool waits for a database that is down, so an outage may show only as a slow answer.
            if time.monotonic() - began > settings.LEASE_SECONDS / 2:
                self._quiet_until = time.monotonic() + settings.LEASE_SECONDS / 2
            if time.monotonic() > self._quiet_until:
                await in_thread(reclaim, host.id, list(host.held))
            room = host.capacity - len(host.held)
            await in_thread(offer_again, room, host.background_room(), not host.has_quarantined())
        if self._heartbeat and time.monotonic() - self._beaten > HEARTBEAT_SECONDS:
            self._beaten = time.monotonic()
            await in_thread(self._heartbeat)


def reclaim(worker: str, held: Collection[UUID]) -> None:
    """Free the runs whose lease ran out, other than those that the sweeping worker is merely late in renewing."""
    lapsed = Lease.objects.expired().exclude(worker=worker, run_id__in=held)
    for run_id in list(lapsed.values_list("run_id", flat=True)):
        with leased_transaction():
            lease = lapsed.select_for_update(skip_locked=True).filter(run_id=run_id).first()
            if lease and lease.losses + 1 >= leases.MAX_LOSSES:
                ending.end(lease, WORKER_LOST)
            elif lease:
                leases.release(Lease.objects.filter(run_id=run_id), lost=True)


def fair_share(held: Counter[int], room: int) -> list[UUID]:
    """The queued runs to take ahead of their turn. A user gets one more while they hold fewer than are still free.

    So however many runs each user queues, some room is left for the next user.
    """
    queued = leases.unclaimed().filter(run__background=False, losses__lt=leases.QUARANTINE_LOSSES)
    # A command runs its own runs.
    queued = queued.exclude(run__source="command").exclude(run__owner__in=[user for user in held if held[user] >= room])
    taken: list[UUID] = []
    for run_id, user in queued.order_by("run__created").values_list("run_id", "run__owner")[:LOOK_AHEAD]:
        if held[user] < room - len(taken):
            held[user] += 1
            taken.append(run_id)
    return taken


def offer_again(room: int, background_room: int, takes_quarantined: bool) -> None:
    """Send only as many runs as this worker could take, so that the queue's length stays a true count."""
    stale = Now() - timedelta(seconds=min(MESSAGE_SECONDS, settings.LEASE_SECONDS))
    due = leases.unclaimed().filter(Q(offered=None) | Q(offered__lt=stale))
    found = due.order_by("run__background", "run__created").values_list("run_id", "run__background", "losses")
    for run_id, background, losses in list(found[: LOOK_AHEAD if room > 0 else 0]):
        quarantined = losses >= leases.QUARANTINE_LOSSES
        if room < 1 or (background and background_room < 1):
            return
        if (takes_quarantined or not quarantined) and due.filter(run_id=run_id).update(offered=Now()):
            if not dispatch.send(run_id):
                return
            room, background_room = room - 1, background_room - background
            takes_quarantined = takes_quarantined and not quarantined
