"""The one way to ask a model outside a run, as an eval's judge does.

The question is a team of one agent, run in memory behind the same gate as any run. So it retries and adapts as an agent
does, waits for a slot on its connection, keeps to the user's monthly cap, is charged to them, and ends if its
connection is deleted.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction

from runs import spend
from runs.metrics import tallies
from runs.store.writer import Writer
from runs.worker.call_slots import Caller, CallSlots
from runs.worker.caps import Caps
from runs.worker.gate import Gate, current_setups
from runs.worker.rights import CHECK_SECONDS
from runs.worker.sleep import SleepMeter
from swarmstudio import bounded
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.engine.events import Event, ModelCalled, RunStarted, Spent
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import World
from swarmstudio.engine.runner import in_memory
from swarmstudio.engine.spec import Agent, Limits, Team
from swarmstudio.engine.state import report
from swarmstudio.engine.state.records import EndedCall

MOST_CALLS = 3


@dataclass(frozen=True)
class MeteredReply:
    text: str
    problem: str | None  # why there is no text
    cost: float | None


async def ask(user: User, model: str, name: str, agent: Agent, task: str, *, background: bool = False) -> MeteredReply:
    """`name` is what messages call the agent. With `background`, calls that a person is waiting for go first."""
    graph = Graph(Team(name=name, nodes={name: agent}, limits=Limits(max_model_calls=MOST_CALLS)))
    async with open_world(user, graph, background=background) as world:
        state = await in_memory.run(graph, RunStarted(task=task, default_model=model), world)
    if state.ended and state.status != "completed":
        return MeteredReply("", state.ended.message, state.usage.cost)
    return MeteredReply(report.output(graph, state), None, state.usage.cost)


@asynccontextmanager
async def open_world(user: User, graph: Graph, *, background: bool = False) -> AsyncIterator[World]:
    """For runs in memory, at the user's expense. It has no tools. Runs side by side each need a `Meter`."""
    charge = Meter(user).append
    bounded.work_for(user.id)
    sleep = SleepMeter()
    async with _open_gate(Caller(user, background), graph, sleep) as gate:
        yield World(model=gate.model, reserve=gate.reserve, admit=gate.admit, append=charge, slept=sleep.seconds)


class Meter:
    """Charges and counts the model calls of one run in memory."""

    def __init__(self, user: User) -> None:
        self._user = user
        self._calling: dict[int, ModelCalled] = {}

    async def append(self, events: Sequence[Event]) -> None:
        calls: list[EndedCall] = []
        for event in events:
            if isinstance(event, ModelCalled):
                self._calling[event.turn] = event
            elif isinstance(event, Spent):
                calls.append((self._calling.pop(event.turn, None), event))
        if calls:
            await retry_during_outage(self._store, calls)

    @transaction.atomic
    def _store(self, calls: list[EndedCall]) -> None:
        tallies.add_calls(calls)
        if dollars := sum(spent.cost or 0 for _, spent in calls):
            spend.charge(self._user.id, dollars)


@asynccontextmanager
async def _open_gate(caller: Caller, graph: Graph, sleep: SleepMeter) -> AsyncIterator[Gate]:
    writer = Writer(asyncio.get_running_loop())
    slots = CallSlots(writer)
    gate = Gate(caller, graph, slots, Caps())
    try:
        async with asyncio.TaskGroup() as group:
            services = [group.create_task(each) for each in (slots.serve(), sleep.serve(), _follow_connection(gate))]
            yield gate
            for service in services:
                service.cancel()
    finally:
        writer.finish()


async def _follow_connection(gate: Gate) -> None:
    while True:
        await asyncio.sleep(CHECK_SECONDS)
        gate.update(await retry_during_outage(current_setups, gate.names))
