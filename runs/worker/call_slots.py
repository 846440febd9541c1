"""A connection's limit on calls at once, across workers: first come, first served, and background runs last."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID, uuid4

from django.conf import settings
from django.db.models import F, Q
from django.db.models.functions import Now

from runs.models import CallSlot, Lease
from runs.store.writer import Writer
from swarmstudio.database.connections import leased_transaction, retry_during_outage
from swarmstudio.database.vendors import vendor

# How soon a place that another worker gave back is noticed.
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class _Waiter:
    connection: str
    limit: int
    admitted: asyncio.Event


class CallSlots:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._waiters: dict[UUID, _Waiter] = {}
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def hold(self, lease: Lease, connection: str, limit: int, on_wait: Callable[[], None]) -> AsyncIterator[None]:
        ticket = uuid4()
        try:
            if ticket not in await self._writer.do(_ask, ticket, lease, connection, limit):
                on_wait()
                waiter = self._waiters[ticket] = _Waiter(connection, limit, asyncio.Event())
                self._changed.set()
                await waiter.admitted.wait()
            yield
        finally:
            self._waiters.pop(ticket, None)
            self._writer.do(CallSlot.objects.filter(id=ticket).delete).cancel()
            self._changed.set()

    async def serve(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), POLL_SECONDS if self._waiters else None)
            self._changed.clear()
            if limits := {waiter.connection: waiter.limit for waiter in self._waiters.values()}:
                for ticket in await self._writer.do(_grant, limits) & self._waiters.keys():
                    self._waiters[ticket].admitted.set()


@asynccontextmanager
async def hold_outside_a_run(connection: str, limit: int, on_wait: Callable[[], None]) -> AsyncIterator[None]:
    """It queues with the background runs."""
    ticket = uuid4()

    async def renew() -> None:
        while True:
            await asyncio.sleep(settings.LEASE_SECONDS / 4)
            await retry_during_outage(_renew, ticket)

    try:
        if not (admitted := await retry_during_outage(_ask_without_lease, ticket, connection, limit)):
            on_wait()
        while not admitted:
            await asyncio.sleep(POLL_SECONDS)
            admitted = await retry_during_outage(_ask_without_lease, ticket, connection, limit)
        renewing = asyncio.create_task(renew())
        try:
            yield
        finally:
            renewing.cancel()
    finally:
        await retry_during_outage(CallSlot.objects.filter(id=ticket).delete)


def _ask_without_lease(ticket: UUID, connection: str, limit: int) -> bool:
    with leased_transaction():
        vendor().lock(connection)
        CallSlot.objects.filter(pool=connection, expires__lt=Now()).delete()
        CallSlot.objects.get_or_create(id=ticket, defaults={"pool": connection, "background": True, "asked": Now()})
        _renew(ticket)
        return ticket in _grant({connection: limit})


def _renew(ticket: UUID) -> None:
    CallSlot.objects.filter(id=ticket).update(expires=Now() + timedelta(seconds=settings.LEASE_SECONDS))


def _ask(ticket: UUID, lease: Lease, connection: str, limit: int) -> set[UUID]:
    place = CallSlot(
        id=ticket, lease=lease, epoch=lease.epoch, pool=connection, background=lease.run.background, asked=Now()
    )
    CallSlot.objects.bulk_create([place], ignore_conflicts=True)
    return _grant({connection: limit})


def _grant(limits: Mapping[str, int]) -> set[UUID]:
    """Give out the free places of these connections, and say which tickets have one."""
    admitted: set[UUID] = set()
    for connection, limit in sorted(limits.items()):
        vendor().lock(connection)
        leased = Q(lease__epoch=F("epoch"), lease__expires__gt=Now())
        live = CallSlot.objects.filter(leased | Q(expires__gt=Now()), pool=connection)
        held = set(live.filter(held=True).values_list("id", flat=True))
        queue = live.filter(held=False).order_by("background", "asked").values_list("id", flat=True)
        if granted := list(queue[: max(0, limit - len(held))]):
            CallSlot.objects.filter(id__in=granted).update(held=True)
        admitted |= held.union(granted)
    return admitted
