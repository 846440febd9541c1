"""One caller's models, and what each call must pass first: the limits on spending, and a slot on the connection."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from designer.connections import catalog
from runs import spend
from runs.worker.call_slots import Caller, CallSlots, SlotPool
from runs.worker.caps import Caps
from runs.worker.cutoff import Cutoff
from swarmstudio import providers
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import Model, ModelError
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.errors import Refused
from swarmstudio.providers.dry_run.model import DryRun
from swarmstudio.providers.setup import ModelSetup

Setups = Mapping[str, ModelSetup | Refused]


@dataclass
class _OpenModel:
    model: Model
    setup: ModelSetup | None = None
    cutoff: Cutoff = field(default_factory=Cutoff)


class Gate:
    def __init__(self, caller: Caller, graph: Graph, slots: CallSlots, caps: Caps) -> None:
        self._caller = caller
        self._slots = slots
        self._caps = caps
        self._began = time.monotonic()
        self._models = {DRY_RUN: _OpenModel(DryRun(graph))}
        # A call takes its model some time before it is admitted, and the model may be replaced in between.
        self._taken: WeakKeyDictionary[asyncio.Task[object], dict[str, _OpenModel]] = WeakKeyDictionary()

    @property
    def names(self) -> Collection[str]:
        """Of the models in use that have a connection."""
        return self._models.keys() - {DRY_RUN}

    async def model(self, name: str) -> Model:
        if name not in self._models:
            try:
                setup = await retry_during_outage(catalog.resolve, name)
            except Refused as refused:
                raise ModelError(refused.message) from refused
            # The first model of a provider imports its client, which the other runs must not wait for.
            built = await asyncio.to_thread(providers.build, setup)
            self._models.setdefault(name, _OpenModel(built, setup))
        taken = self._taken.setdefault(_this_task(), {})[name] = self._models[name]
        return taken.model

    @asynccontextmanager
    async def reserve(
        self, name: str, estimate: Callable[[], float], on_wait: Callable[[], None]
    ) -> AsyncIterator[bool]:
        cap = await self._caps.of(self._caller.user, not_before=self._began)
        chat = self._caller.chat
        if (cap is None and chat is None) or (unit_cost := spend.unit_cost(self._taken[_this_task()][name].model)) == 0:
            yield False
        elif unit_cost is None:
            if cap is not None:
                raise ModelError(spend.unpriced(name), reason="max_cost")
            yield False
        else:
            pools = [SlotPool.of_chat(chat)] if chat else []
            if cap is not None:
                pools.append(SlotPool.of_cap(self._caller.user, cap))
            async with AsyncExitStack() as held:
                for pool in pools:
                    await held.enter_async_context(self._slots.hold(self._caller, pool, on_wait, estimate()))
                yield True

    @asynccontextmanager
    async def admit(self, name: str, on_wait: Callable[[], None]) -> AsyncIterator[None]:
        taken = self._taken[_this_task()][name]
        pool = SlotPool(setup.connection, setup.max_calls) if (setup := taken.setup) and setup.max_calls else None
        async with taken.cutoff.guard(), self._slots.hold(self._caller, pool, on_wait) if pool else nullcontext():
            yield

    def update(self, setups: Setups) -> None:
        """Calls that use a connection which was deleted, or whose address or key changed, end here."""
        for name in setups.keys() & self.names:
            held, setup = self._models[name], setups[name]
            if isinstance(setup, Refused):
                self._models.pop(name).cutoff.cut(partial(ModelError, setup.message))
            elif held.setup and setup.endpoint != held.setup.endpoint:
                changed = f"The connection {setup.connection} was changed during the call."
                self._models.pop(name).cutoff.cut(partial(ModelError, changed, "retry", retry_after=0))
            else:
                held.setup = setup


def current_setups(names: Collection[str]) -> Setups:
    return {name: _setup_or_refusal(name) for name in names}


def _setup_or_refusal(name: str) -> ModelSetup | Refused:
    try:
        return catalog.resolve(name)
    except Refused as refused:
        return refused


def _this_task() -> asyncio.Task[object]:
    if task := asyncio.current_task():
        return task
    raise RuntimeError("A model is called from a task.")
