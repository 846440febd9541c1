"""The one loop that runs every team: do what the plan says, append what happened, plan again."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from swarmstudio import bounded
from swarmstudio.engine import answers
from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import failures, limits
from swarmstudio.engine.planner.plan import plan, winding_up
from swarmstudio.engine.planner.turns import CallModel, MatchExamples, Work
from swarmstudio.engine.ports import ModelError, Order, Stop, World
from swarmstudio.engine.prompt.attachments import Attachments
from swarmstudio.engine.prompt.context import Context
from swarmstudio.engine.runner.budgets import Budgets
from swarmstudio.engine.runner.journal import Journal, now, record
from swarmstudio.engine.runner.matching import Matching
from swarmstudio.engine.runner.model_call import ModelCall
from swarmstudio.engine.runner.tool_call import ToolRun
from swarmstudio.engine.state.records import State


async def drive(graph: Graph, state: State, world: World) -> None:
    """Carry a run on from its state until it ends or waits for a person. Cancel this to hand the run over."""
    if state.ended is None:
        await _Driver(graph, state, world).run()


def wind_up(graph: Graph, state: State, stop: Stop) -> list[ev.Event]:
    """The events that end a run which no worker is driving. They are folded into the state."""
    ending = [] if state.ended else [record(state, event) for event in (*_lost_calls(state), _halt(stop))]
    while event := winding_up(graph, state):
        ending.append(record(state, event))
    return ending


def _halt(stop: Stop) -> ev.Halted:
    return ev.Halted(scope=0, reason=stop.reason, message=stop.message)


def _lost_calls(state: State) -> list[ev.Event]:
    error = "The call was cut off before its reply was stored."
    return [ev.ModelFailed(turn=t.number, kind="stopped", error=error) for t in state.open_turns.values() if t.calling]


class _Driver:
    def __init__(self, graph: Graph, state: State, world: World) -> None:
        self.graph = graph
        self.state = state
        self.world = world
        self.journal = Journal(state, world)
        self.context = Context(graph, state, world.toolbox, Attachments(world.files))
        self.budgets = Budgets(graph, state, world, self.journal)
        self.busy: dict[int, asyncio.Task[None]] = {}
        self.orders: list[Order] = []
        self.woken = asyncio.Event()
        self.checks = bounded.Deferred(self.woken.set)

    async def run(self) -> None:
        listener = asyncio.create_task(self._listen())
        try:
            await self._get_ready()
            for event in (ev.RunResumed(run=self.world.run_id), *_lost_calls(self.state)):
                self.journal.emit(event)
            while self.state.status == "running":
                await self._step()
        finally:
            listener.cancel()
            self.checks.cancel()
            await self._interrupt(list(self.busy))
            await self.journal.flush()

    async def _get_ready(self) -> None:
        """A process's first model takes a second or more to load, which must be on none of the run's clocks."""
        loading = asyncio.create_task(self._load_models())
        loading.add_done_callback(lambda _: self.woken.set())
        try:
            while not any(isinstance(order, Stop) for order in self.orders):
                if loading.done():
                    return loading.result()
                await self.woken.wait()
                self.woken.clear()
        finally:
            loading.cancel()

    async def _load_models(self) -> None:
        for name in self.graph.models(self.state.start.default_model, self.state.start.model):
            with suppress(ModelError):  # the turn that needs it fails, with the reason
                await self.world.model(name)

    async def _step(self) -> None:
        self._reap()
        self.journal.note_sleep()
        self._obey()
        try:
            with self.checks:
                step = plan(self.graph, self.state, now(), self.busy)
        except bounded.NotReady:
            # A check is under way in another process, and the time limits do not wait for it.
            due = limits.deadline(self.graph, self.state, now())
            if not due or due[0] > 0:
                await self._wait()
                return
            step = failures.contain(self.graph, self.state, due[1])
        if isinstance(step, ev.TurnEnded) and step.turn in self.busy:
            await self._interrupt([step.turn, *self._halted_turns()])
        elif not isinstance(step, list):
            self.journal.emit(step)
        elif step or self.busy or self.orders:
            for work in step:
                self._start(work)
            await self._wait()
        else:
            self.journal.emit(ev.RunWaiting())

    def _start(self, work: Work) -> None:
        if isinstance(work, CallModel):
            job = ModelCall(self.context, self.world, self.journal, self.budgets, work.turn, self.woken.set).run()
        elif isinstance(work, MatchExamples):
            job = Matching(self.graph, self.state, self.world, self.journal, work).run()
        else:
            job = ToolRun(self.graph, self.world, self.journal, work).run()
        self.busy[work.turn.number] = task = asyncio.create_task(job, name=f"turn {work.turn.number}")
        task.add_done_callback(lambda _: self.woken.set())

    async def _wait(self) -> None:
        self.woken.clear()
        await self.journal.flush()
        due = limits.deadline(self.graph, self.state, now())
        with suppress(TimeoutError):
            async with asyncio.timeout(due[0] if due else None):
                await self.woken.wait()

    def _reap(self) -> None:
        for turn in [turn for turn, task in self.busy.items() if task.done()]:
            self.busy.pop(turn).result()

    def _halted_turns(self) -> list[int]:
        state = self.state
        return [turn for turn in self.busy if any(scope.halted for scope in state.chain(state.turn(turn).scope))]

    async def _interrupt(self, turns: Iterable[int]) -> None:
        """Stop the turns' work and wait until it has: a model call stores what it had streamed as it goes."""
        tasks = {turn: self.busy[turn] for turn in turns}
        for task in tasks.values():
            task.cancel()
        await asyncio.gather(*tasks.values(), return_exceptions=True)
        for turn in tasks:
            del self.busy[turn]

    async def _listen(self) -> None:
        while True:
            self.orders.append(await self.world.orders.get())
            self.woken.set()

    def _obey(self) -> None:
        orders = self.orders.copy()
        self.orders.clear()
        while not self.world.orders.empty():
            orders.append(self.world.orders.get_nowait())
        for order in orders:
            if isinstance(order, Stop):
                if self.state.scopes[0].halted is None:
                    self.journal.emit(_halt(order))
            elif order.id in self.state.pending:
                self._take(order)

    def _take(self, answer: ev.Answered) -> None:
        try:
            with self.checks:
                fitted = answers.fitted(self.state.pending[answer.id], answer)
        except bounded.NotReady:
            self.orders.append(answer)
        except ValueError:
            return  # its sender was told why
        else:
            self.journal.emit(fitted)
