"""One run's models, and what each call must pass first: the owner's monthly cap and a slot on the connection."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from designer.connections import catalog
from runs import spend
from runs.models import Lease
from runs.worker.call_slots import CallSlots
from runs.worker.caps import Caps
from runs.worker.recorder import Recorder
from swarmstudio import providers
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import Model, ModelError
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.errors import Refused
from swarmstudio.providers.dry_run.model import DryRun
from swarmstudio.providers.setup import ModelSetup


class Gate:
    def __init__(self, lease: Lease, graph: Graph, slots: CallSlots, caps: Caps, recorder: Recorder) -> None:
        """Reads the database."""
        self._lease = lease
        self._owner = lease.run.owner
        self._recorder = recorder
        self._slots = slots
        self._models: dict[str, Model] = {DRY_RUN: DryRun(graph)}
        self._setups: dict[str, ModelSetup] = {}
        self._caps = caps
        self._began = time.monotonic()

    async def model(self, name: str) -> Model:
        if name not in self._models:
            try:
                self._setups[name] = await retry_during_outage(catalog.resolve, name)
            except Refused as refused:
                raise ModelError(refused.message) from refused
            # The first model of a provider imports its client, which the other runs must not wait for.
            self._models.setdefault(name, await asyncio.to_thread(providers.build, self._setups[name]))
        return self._models[name]

    @asynccontextmanager
    async def admit(self, name: str, on_wait: Callable[[], None]) -> AsyncIterator[None]:
        async with AsyncExitStack() as slot:
            if (setup := self._setups.get(name)) and setup.max_calls:
                await slot.enter_async_context(
                    self._slots.hold(self._lease, setup.connection, setup.max_calls, on_wait)
                )
            await self._check_cap(name)
            yield

    async def _check_cap(self, name: str) -> None:
        cap = await self._caps.of(self._owner, not_before=self._began)
        if cap is None or (cost := spend.unit_cost(self._models[name])) == 0:
            return
        if why := spend.unpriced(name) if cost is None else await self._recorder.past_cap(cap):
            raise ModelError(why, reason="max_cost")
