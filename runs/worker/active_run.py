"""One run in a worker's hands, from its claim until it ends, waits or is handed over."""

import asyncio
import logging
import time
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from designer.toolshed import supply
from runs.live.audience import Audience, Follower, Following
from runs.models import Lease, Order, Run
from runs.store import ending, log, orders
from runs.store import lease as leases
from runs.store.append import Append, Outcome
from runs.store.writer import Writer
from runs.worker.call_slots import CallSlots
from runs.worker.caps import Caps
from runs.worker.gate import Gate
from runs.worker.recorder import Recorder
from swarmstudio import plugins
from swarmstudio.database.connections import leased_transaction, retry_during_outage
from swarmstudio.engine import ports
from swarmstudio.engine.runner import driver
from swarmstudio.engine.state.records import State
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


class ActiveRun:
    def __init__(
        self, lease: Lease, writer: Writer, slots: CallSlots, caps: Caps, audiences: Sequence[Audience]
    ) -> None:
        self.lease = lease
        self.background = lease.run.background
        self.quarantined = lease.losses >= leases.QUARANTINE_LOSSES
        self._writer = writer
        self._slots = slots
        self._caps = caps
        self._audiences = audiences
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
        loaded = await retry_during_outage(self._load)
        run, graph, state = loaded.following.run, loaded.following.graph, loaded.following.state
        for row in loaded.orders:
            self.order(row)
        recorder = loaded.recorder
        stand_in = None if run.stand_ins is None else self._stand_in
        with closing(recorder), ExitStack() as followers:
            self._followers = [followers.enter_context(closing(a.follow(loaded.following))) for a in self._audiences]
            async with open_toolbox(loaded.supplies, stand_in, dry_run=run.dry_run) as toolbox:
                world = ports.World(
                    run_id=str(run.id),
                    model=loaded.gate.model,
                    admit=loaded.gate.admit,
                    toolbox=toolbox,
                    hooks=loaded.hooks,
                    append=recorder.append,
                    stream=self._streamed,
                    orders=self._orders,
                )
                self._state = state
                await driver.drive(graph, state, world)
        return recorder.outcome

    def _load(self) -> _Loaded:
        run = self.lease.run
        graph, state = log.graph_and_state(run)
        following = Following(run, graph, state)
        recorder = Recorder(following, self.lease.epoch, self._writer, self._stored)
        return _Loaded(
            following=following,
            recorder=recorder,
            gate=Gate(self.lease, graph, self._slots, self._caps, recorder),
            supplies=supply.supplies_for(run.owner, run.version),
            hooks=plugins.hooks(),
            orders=orders.for_run(run.id),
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


def _end_for_fault(claimed: Lease, error: BaseException) -> None:
    """Trying again would only meet the same fault."""
    message = (
        f"The worker met a fault of its own ({type(error).__name__}) and gave the run up. "
        "Its log has the details; the run can be continued once that is fixed."
    )
    with leased_transaction():
        lease = leases.lock(claimed.run_id)
        if lease and (lease.epoch, lease.worker) == (claimed.epoch, claimed.worker):
            ending.end(lease, ports.Stop("worker_lost", message))
