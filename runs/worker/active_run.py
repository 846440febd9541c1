"""One run in a worker's hands, from its claim until it ends, waits or is handed over."""

import asyncio
import logging
import time
from collections.abc import Collection, Sequence
from contextlib import ExitStack, aclosing, closing
from dataclasses import dataclass
from functools import partial

from designer.encoder import choice
from designer.toolshed import supply
from runs.chat import budgets
from runs.live.audience import Audience, Follower, Following
from runs.models import Lease, Order, Run
from runs.store import ending, log, orders
from runs.store import lease as leases
from runs.store.append import Append, Outcome
from runs.store.writer import Writer
from runs.worker import rights
from runs.worker.call_slots import Caller, CallSlots
from runs.worker.caps import Caps
from runs.worker.gate import Gate
from runs.worker.recorder import Recorder
from runs.worker.run_files import RunFiles
from runs.worker.run_tools import RunTools
from runs.worker.sleep import SleepMeter
from swarmstudio import bounded, plugins
from swarmstudio.database.connections import leased_transaction, retry_during_outage
from swarmstudio.engine import ports
from swarmstudio.engine.runner import driver
from swarmstudio.engine.state.records import State
from swarmstudio.routing import matcher
from swarmstudio.tools.supplies import Supplies
from swarmstudio.tools.toolbox import open_toolbox

logger = logging.getLogger(__name__)

GRACE_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class _Loaded:
    following: Following
    recorder: Recorder
    gate: Gate
    supplies: Supplies
    hooks: ports.Hooks
    orders: Collection[Order]
    stop: ports.Stop | None


@dataclass(frozen=True)
class Shared:
    """What all of a worker's runs use."""

    writer: Writer
    slots: CallSlots
    caps: Caps
    sleep: SleepMeter
    audiences: Sequence[Audience]

    def seconds_lost(self) -> float:
        """A wait for the database is no more a run's own time than a sleep is."""
        return self.sleep.seconds() + self.writer.outage_seconds


class ActiveRun:
    def __init__(self, lease: Lease, shared: Shared) -> None:
        self.lease = lease
        self.background = lease.run.background
        self.quarantined = lease.losses >= leases.QUARANTINE_LOSSES
        self._shared = shared
        self._using: tuple[Gate, RunTools] | None = None
        self._stamp: int | None = None
        self._followers: list[Follower] = []
        self._orders: asyncio.Queue[ports.Order] = asyncio.Queue()
        self._ordered: set[str] = set()
        self._state: State | None = None

    async def run(self) -> Outcome | None:
        """None if the run went out of this worker's hands in any other way than by its driver's own decision."""
        self._task = asyncio.create_task(self._drive())
        await asyncio.wait([self._task])
        error = None if self._task.cancelled() else self._task.exception()
        if error is None:
            return None if self._task.cancelled() else self._task.result()
        if not isinstance(error, leases.LeaseLost | Run.DoesNotExist):
            logger.error("Run %s met a fault", self.lease.run_id, exc_info=error)
            await retry_during_outage(_end_for_fault, self.lease, error)
        return None

    def order(self, row: Order) -> None:
        if row.question not in self._ordered:
            self._ordered.add(row.question)
            self._orders.put_nowait(orders.read(row))

    def in_use(self) -> rights.InUse | None:
        return rights.InUse(self.lease.run, self._using[0].names, self._stamp) if self._using else None

    def update(self, now: rights.Rights) -> None:
        if self._using is None:
            return
        gate, tools = self._using
        if now.stop:
            self._orders.put_nowait(now.stop)
        gate.update(now.setups)
        if now.supplies:
            tools.update(now.supplies)
        self._stamp = now.stamp

    def lose(self) -> None:
        """The lease is no longer ours. That is no loss if the driver is itself giving it up."""
        if self._state is None or self._state.status not in ("waiting", "completed", "failed", "cancelled"):
            self._task.cancel()

    async def stop(self, grace: float) -> None:
        deadline = time.monotonic() + grace
        while self._is_in_a_tool() and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(GRACE_POLL_SECONDS)
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _drive(self) -> Outcome:
        bounded.work_for(self.lease.run.owner_id)
        loaded = await retry_during_outage(self._load)
        run, graph, state = loaded.following.run, loaded.following.graph, loaded.following.state
        for row in loaded.orders:
            self.order(row)
        if loaded.stop:
            self._orders.put_nowait(loaded.stop)
        recorder, audiences = loaded.recorder, self._shared.audiences
        stand_in = None if run.stand_ins is None else self._stand_in
        files = RunFiles(run, state.start)
        tools = RunTools(loaded.supplies, partial(open_toolbox, stand_in=stand_in, dry_run=run.dry_run, files=files))
        with closing(recorder), ExitStack() as followers:
            self._followers = [followers.enter_context(closing(a.follow(loaded.following))) for a in audiences]
            async with aclosing(tools):
                world = ports.World(
                    run_id=str(run.id),
                    model=loaded.gate.model,
                    reserve=loaded.gate.reserve,
                    admit=loaded.gate.admit,
                    slept=self._shared.seconds_lost,
                    match=_match,
                    toolbox=tools,
                    files=files,
                    hooks=loaded.hooks,
                    append=recorder.append,
                    stream=self._streamed,
                    orders=self._orders,
                )
                self._state, self._using = state, (loaded.gate, tools)
                try:
                    await driver.drive(graph, state, world)
                finally:
                    self._using = None
        return recorder.outcome

    def _load(self) -> _Loaded:
        run = self.lease.run
        graph, state = log.graph_and_state(run)
        following = Following(run, graph, state)
        chat = budgets.chat_that_pays(run)
        charge = partial(budgets.charge, chat.id) if chat else None
        recorder = Recorder(following, self.lease.epoch, self._shared.writer, self._stored, charge)
        caller = Caller(run.owner, run.background, self.lease, chat)
        return _Loaded(
            following=following,
            recorder=recorder,
            gate=Gate(caller, graph, self._shared.slots, self._shared.caps),
            supplies=supply.supplies_for(run.owner, run.version, run.for_team),
            hooks=plugins.hooks(),
            orders=orders.for_run(run.id),
            stop=rights.stops([run.id]).get(run.id),
        )

    def _stand_in(self, tool: str) -> str:
        replies: dict[str, str] = self.lease.run.stand_ins or {}
        return replies.get(tool, f"Done. (This is a stand-in: {tool} was not really called.)")

    def _stored(self, append: Append) -> None:
        self.quarantined = self.quarantined and not append.progress
        for follower in self._followers:
            follower.stored(append.events, append.lines)

    def _streamed(self, turn: int, call: int, channel: ports.Channel, text: str) -> None:
        for follower in self._followers:
            follower.streamed(turn, call, channel, text)

    def _is_in_a_tool(self) -> bool:
        turns = self._state.open_turns.values() if self._state and not self._task.done() else ()
        return any(task.started and not task.finished for turn in turns for task in turn.calls)


async def _match(routes: ports.Routes, message: str) -> ports.Match:
    return await matcher.match(await retry_during_outage(choice.current), routes, message)


def _end_for_fault(claimed: Lease, error: BaseException) -> None:
    """A retry would only fail in the same way."""
    message = (
        f"The worker met a fault of its own ({type(error).__name__}) and gave the run up. "
        "Its log has the details; the run can be continued once that is fixed."
    )
    with leased_transaction():
        lease = leases.lock(claimed.run_id)
        if lease and (lease.epoch, lease.worker) == (claimed.epoch, claimed.worker):
            ending.end(lease, ports.Stop("worker_lost", message))
