"""Making only the entry's decision for some messages, in memory: no guard, no tool and no later turn runs."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from django.contrib.auth.models import User

from designer.connections import catalog
from designer.encoder import choice
from designer.models import Version
from designer.toolshed import supply
from runs.worker import metered
from swarmstudio import plugins
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import examples
from swarmstudio.engine.ports import Hooks, Match, Routes, World
from swarmstudio.engine.runner import in_memory
from swarmstudio.engine.spec import DRY_RUN, Agent, NestedTeam, TeamBase
from swarmstudio.errors import Refused
from swarmstudio.routing import matcher
from swarmstudio.tools.toolbox import open_toolbox

AT_ONCE = 4

T = TypeVar("T", bound=TeamBase)


@dataclass(frozen=True)
class RoutedMessage:
    task: str
    inputs: Mapping[str, str] = field(default_factory=dict)
    node: str | None = None  # the agent that decides, if not the entry
    history: Sequence[ev.Exchange] = ()  # the thread before it; with any, only the model decides
    examples_only: bool = False  # where the examples leave it to the model, the model is not asked


@dataclass
class Decision:
    got: str | None = None  # the path of the next node, or the entry's own if it keeps the message
    by: ev.Decider = "model"
    nearest: str = ""  # example
    model_calls: int = 0
    problem: str = ""  # why the model did not decide
    examples_problem: str = ""  # why the examples did not, unless they were merely unclear


def entry_of(graph: Graph) -> str:
    """The agent that gets a thread's first message."""
    path = graph.levels[""].entry
    while path in graph.levels:
        path = graph.levels[path].entry
    if not isinstance(graph.nodes.get(path), Agent):
        raise Refused(f"{path} is not an agent of this team, so it chooses no route.")
    return path


async def decide(
    user: User,
    version: Version,
    messages: Sequence[RoutedMessage],
    model: str | None = None,
    *,
    background: bool = False,
    on_decided: Callable[[int, Decision], None] = lambda *_: None,
) -> list[Decision]:
    """In the messages' order. None is scored by examples that include it. Model calls are charged to the user.

    `model` overrides the team's. Raises Refused if what should decide is not an agent.
    """
    graphs = {node: Graph(_beginning_at(version.spec, node)) for node in {None, *(each.node for each in messages)}}
    entries = {each.node: entry_of(graphs[each.node]) for each in messages}
    default, encoder, supplies = await retry_during_outage(
        lambda: (catalog.default_model(user), choice.current(), supply.supplies_for(user, version))
    )

    async def match(routes: Routes, message: str) -> Match:
        return await matcher.match(encoder, await asyncio.to_thread(matcher.without, routes, message), message)

    async def one(world: World, index: int, message: RoutedMessage) -> Decision:
        graph = graphs[message.node]
        inputs = {name: f"{{{name}}}" for name in graph.required_inputs} | graph.input_defaults | dict(message.inputs)
        start = ev.RunStarted(task=message.task, inputs=inputs, default_model=default, model=model)
        start.history = list(message.history)
        watcher = _Watcher(graph, entries[message.node], metered.Meter(user), message.examples_only)
        async with slots:
            with suppress(_Decided):
                await in_memory.run(graph, start, replace(world, append=watcher.append))
        on_decided(index, watcher.decision)
        return watcher.decision

    slots = asyncio.Semaphore(AT_ONCE)
    async with (
        open_toolbox(supplies, dry_run=graphs[None].models(default, model) == [DRY_RUN]) as toolbox,
        metered.open_world(user, graphs[None], background=background) as metered_world,
        asyncio.TaskGroup() as group,
    ):
        world = replace(metered_world, toolbox=toolbox, match=match, hooks=_OnlyRefusals(plugins.hooks()))
        tasks = [group.create_task(one(world, *numbered)) for numbered in enumerate(messages)]
    return [task.result() for task in tasks]


def _beginning_at(team: T, path: str | None) -> T:
    """The team with no guards on the way to that node, or to its own entry."""
    entry, _, inner = (path or team.entry_name).partition("/")
    nodes = dict(team.nodes)
    if isinstance(nested := nodes.get(entry), NestedTeam):
        nodes[entry] = _beginning_at(nested, inner)
    return team.model_copy(update={"entry": entry, "nodes": nodes, "input_guards": [], "output_guards": []})


@dataclass
class _OnlyRefusals(Hooks):
    """Plugins are told of no event, since there is no run."""

    hooks: Hooks

    def refuse_handoff(self, source: str, target: str, message: str) -> str | None:
        return self.hooks.refuse_handoff(source, target, message)


class _Decided(Exception):
    pass


class _Watcher:
    """Stops the run by refusing its events: no model or tool is called until the event that announces it is stored."""

    def __init__(self, graph: Graph, entry: str, meter: metered.Meter, examples_only: bool) -> None:
        self._graph = graph
        self.decision = Decision()
        self._entry = entry
        self._charge = meter.append
        self._examples_only = examples_only

    async def append(self, events: Sequence[ev.Event]) -> None:
        await self._charge(events)
        if any(map(self._settles, events)):
            raise _Decided

    def _settles(self, event: ev.Event) -> bool:
        decision = self.decision
        match event:
            case ev.ExamplesMatched():
                decision.nearest = examples.nearest(self._graph, self._entry, event)
                decision.examples_problem = event.problem
                if event.outcome != "model":
                    decision.got, decision.by = event.route, "examples"
            case ev.ModelCalled() if self._examples_only:
                return True
            case ev.ModelReplied():
                decision.model_calls += 1
                if taken := [call for call in event.calls if call.kind != "rejected"]:
                    decision.got = next((call.target for call in taken if call.kind == "handoff"), self._entry)
            case ev.Halted(message=problem) | ev.TurnEnded(error=problem) if problem:
                decision.problem = problem
                return True
            case ev.TurnEnded():
                decision.got = self._entry
        return decision.got is not None
