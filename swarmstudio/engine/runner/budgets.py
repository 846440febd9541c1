"""A run's model calls in flight, counted at an estimate, so that branches cannot spend a budget several times over.

A call waits while those in flight may use up a budget. So a run overspends by about one call, however many branches
it has.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import limits
from swarmstudio.engine.ports import Model, Usage, World
from swarmstudio.engine.runner.journal import Journal
from swarmstudio.engine.state.records import State, Turn

# The length that is assumed for a reply, where `max_tokens` does not bound it.
LONG_REPLY_TOKENS = 4096


@dataclass(frozen=True)
class _Amount:
    tokens: int = 0
    cost: float = 0

    def at_least(self, other: "_Amount") -> "_Amount":
        return _Amount(max(self.tokens, other.tokens), max(self.cost, other.cost))


@dataclass(frozen=True)
class _InFlight:
    model: str
    scopes: frozenset[int]
    estimate: _Amount


class Budgets:
    def __init__(self, graph: Graph, state: State, world: World, journal: Journal) -> None:
        self._graph = graph
        self._state = state
        self._world = world
        self._journal = journal
        self._any = any(level.limits.max_cost or level.limits.max_total_tokens for level in graph.levels.values())
        self._in_flight: dict[int, _InFlight] = {}
        self._largest: dict[str, _Amount] = {}  # by model, of the calls so far
        self._call_ended = asyncio.Event()

    @asynccontextmanager
    async def hold(
        self, turn: Turn, name: str, model: Model, prompt_tokens: int, on_wait: Callable[[], None]
    ) -> AsyncIterator[bool]:
        """Around one call. Gives False if a budget was used up while it waited: the plan then halts the turn."""
        estimate = partial(self._estimate, turn, name, model, prompt_tokens)
        if self._any:
            if not await self._wait_for_room(turn, on_wait):
                yield False
                return
            scopes = frozenset(scope.id for scope in self._state.chain(turn.scope))
            self._in_flight[turn.number] = _InFlight(name, scopes, estimate())
        tokens, cost = turn.usage.budget_tokens, turn.usage.known_cost
        try:
            async with self._world.reserve(name, lambda: estimate().cost, on_wait) as reserved:
                yield True
                if (self._any or reserved) and turn.usage.budget_tokens > tokens:
                    used = _Amount(turn.usage.budget_tokens - tokens, turn.usage.known_cost - cost)
                    self._largest[name] = used.at_least(self._largest.get(name, used))
                if reserved:  # the real cost is charged before the estimate is given back
                    await self._journal.flush()
        finally:
            if self._in_flight.pop(turn.number, None):
                self._call_ended.set()
                self._call_ended = asyncio.Event()

    def _estimate(self, turn: Turn, name: str, model: Model, prompt_tokens: int) -> _Amount:
        reply_tokens = self._graph.settings(turn.node).max_tokens or LONG_REPLY_TOKENS
        long_call = _Amount(prompt_tokens + reply_tokens, model.cost(Usage(prompt_tokens, reply_tokens)) or 0)
        return long_call.at_least(self._largest.get(name, long_call))

    async def _wait_for_room(self, turn: Turn, on_wait: Callable[[], None]) -> bool:
        while not limits.budget(self._graph, self._state, turn.scope):
            if not self._may_be_used_up(turn):
                return True
            on_wait()
            await self._call_ended.wait()
        return False

    def _may_be_used_up(self, turn: Turn) -> bool:
        for scope in self._state.chain(turn.scope):
            if not scope.is_team:
                continue
            most = self._graph.levels[scope.level].limits
            calls = [call for call in self._in_flight.values() if scope.id in call.scopes]
            tokens, cost = sum(call.estimate.tokens for call in calls), sum(call.estimate.cost for call in calls)
            if most.max_total_tokens and scope.tokens + tokens >= most.max_total_tokens:
                return True
            # A model's first call goes alone, because nothing yet shows whether its estimate is high enough.
            untried = any(call.estimate.cost and call.model not in self._largest for call in calls)
            if most.max_cost and (untried or scope.cost + cost >= most.max_cost):
                return True
        return False
