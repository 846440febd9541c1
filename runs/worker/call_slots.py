"""Limits that hold across workers: a connection's calls at once, a user's monthly cap, and a chat's daily budget.

A call queues for a slot in the limit's pool. Users take turns, and background work comes last.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db.models import F, Max, Min, Q
from django.db.models.functions import Now

from runs import spend
from runs.chat import budgets
from runs.chat.models import TeamChat
from runs.models import CallSlot, Lease
from runs.store.writer import Writer
from swarmstudio.database import leases
from swarmstudio.database.leases import LeaseQuerySet
from swarmstudio.database.vendors import vendor
from swarmstudio.engine.ports import ModelError

# How soon a slot that another worker gave back is noticed.
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Caller:
    """`lease` is that of the run that makes the calls, if a run does. `chat` is the one whose budget it spends."""

    user: User
    background: bool
    lease: Lease | None = None
    chat: TeamChat | None = None


@dataclass(frozen=True)
class SlotPool:
    """A slot is given while the weight of those that are held is below the limit."""

    name: str
    limit: float
    spent: Callable[[], float] = lambda: 0  # counts towards the limit too
    refusal: Callable[[float, float], str] = spend.cap_reached  # from what is spent, and the limit

    @classmethod
    def of_cap(cls, user: User, dollars: float) -> "SlotPool":
        return cls(f"cap:{user.id}", dollars, partial(spend.this_month, user.id))

    @classmethod
    def of_chat(cls, chat: TeamChat) -> "SlotPool":
        return cls(f"chat:{chat.id}", chat.daily_cost, partial(budgets.cost_today, chat.id), budgets.budget_reached)


@dataclass(frozen=True)
class _Grant:
    holders: Collection[UUID] = ()
    refusal: str | None = None  # why no slot will come free


@dataclass(frozen=True)
class _Waiter:
    pool: SlotPool
    answer: asyncio.Future[_Grant]


class CallSlots:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._waiters: dict[UUID, _Waiter] = {}
        self._outside_runs: set[UUID] = set()
        self._renewed = time.monotonic()
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def hold(
        self, caller: Caller, pool: SlotPool, on_wait: Callable[[], None], weight: float = 1
    ) -> AsyncIterator[None]:
        """Raises ModelError if the pool is a cap that has been reached."""
        ticket = uuid4()
        if caller.lease is None:
            self._outside_runs.add(ticket)
            self._changed.set()
        try:
            grant = await self._writer.do(_ask, ticket, caller, pool, weight)
            if not grant.refusal and ticket not in grant.holders:
                on_wait()
                waiter = self._waiters[ticket] = _Waiter(pool, asyncio.get_running_loop().create_future())
                self._changed.set()
                grant = await waiter.answer
            if grant.refusal:
                raise ModelError(grant.refusal, reason="max_cost")
            yield
        finally:
            self._waiters.pop(ticket, None)
            self._outside_runs.discard(ticket)
            self._writer.do(CallSlot.objects.filter(id=ticket).delete).cancel()
            self._changed.set()

    async def serve(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS if self._waiters or self._outside_runs else None):
                    await self._changed.wait()
            self._changed.clear()
            await self._renew()
            await self._answer_waiters()

    async def _renew(self) -> None:
        if self._outside_runs and time.monotonic() - self._renewed > leases.renewal_seconds():
            self._renewed = time.monotonic()
            await self._writer.do(CallSlot.objects.filter(id__in=list(self._outside_runs)).renew)

    async def _answer_waiters(self) -> None:
        waiters = {ticket: waiter for ticket, waiter in self._waiters.items() if not waiter.answer.done()}
        if pools := {waiter.pool.name: waiter.pool for waiter in waiters.values()}:
            grants = await self._writer.do(lambda: {name: _grant(pools[name]) for name in sorted(pools)})
            for ticket, waiter in waiters.items():
                grant = grants[waiter.pool.name]
                if (grant.refusal or ticket in grant.holders) and not waiter.answer.done():
                    waiter.answer.set_result(grant)


def _ask(ticket: UUID, caller: Caller, pool: SlotPool, weight: float) -> _Grant:
    vendor().lock(pool.name)
    slot = CallSlot(id=ticket, pool=pool.name, weight=weight, user_id=caller.user.id, background=caller.background)
    slot.asked, slot.round = Now(), _next_round(caller, pool)
    if caller.lease:
        slot.lease, slot.epoch = caller.lease, caller.lease.epoch
    else:
        # A living holder renews long before this; a run's slots are deleted when it ends.
        CallSlot.objects.filter(pool=pool.name, held=True).expired().delete()
        slot.expires = leases.deadline()
    CallSlot.objects.bulk_create([slot], ignore_conflicts=True)
    return _grant(pool)


def _next_round(caller: Caller, pool: SlotPool) -> int:
    """The round that is being served, or else the one after the user's last. So a long queue delays only its user."""
    rivals = _live(pool).filter(background=caller.background)
    rounds = rivals.aggregate(
        own=Max("round", filter=Q(user_id=caller.user.id), default=-1),
        waiting=Min("round", filter=Q(held=False)),
        served=Max("round", default=0),
    )
    return int(max(rounds["own"] + 1, rounds["served"] if rounds["waiting"] is None else rounds["waiting"]))


def _grant(pool: SlotPool) -> _Grant:
    """Give out the pool's free slots."""
    vendor().lock(pool.name)
    spent = pool.spent()
    if spent >= pool.limit:
        return _Grant(refusal=pool.refusal(spent, pool.limit))
    held = dict(_live(pool).filter(held=True).values_list("id", "weight"))
    room, granted = pool.limit - spent - sum(held.values()), []
    queue = _live(pool).filter(held=False).order_by("background", "round", "asked").values_list("id", "weight")
    for ticket, weight in queue if room > 0 else ():
        granted.append(ticket)
        if (room := room - weight) <= 0:
            break
    if granted:
        CallSlot.objects.filter(id__in=granted).update(held=True)
    return _Grant({*held, *granted})


def _live(pool: SlotPool) -> LeaseQuerySet[CallSlot]:
    with_its_run = Q(lease__epoch=F("epoch"), lease__expires__gt=Now())
    return CallSlot.objects.filter(with_its_run | Q(expires__gt=Now()), pool=pool.name)
