"""Where a dry run goes next: to every node that it can reach, once round each loop, and to an end within the limits."""

from collections import Counter
from collections.abc import Sequence

from swarmstudio.engine.graph import Graph, level_of, name_of
from swarmstudio.engine.ports import Offer
from swarmstudio.engine.spec import END, Condition, Edge, Guard
from swarmstudio.providers.dry_run import replies

# Asking waits for a person, and what is remembered would be shown to real runs.
_LEFT_ALONE = ("ask_user", "remember")
# Between one visit and two, so that a loop is taken once before its way out.
_WAY_OUT = 1.5


class Walk:
    def __init__(self, graph: Graph, node: str, history: Sequence[str]) -> None:
        self._graph = graph
        self._node = node
        self._history = history
        self._level = graph.level(node)
        self._visits = Counter(history)
        for path in history:
            while path := level_of(path):
                self._visits[path] = self._visits[graph.levels[path].entry] or 1

    def tools(self, offers: list[Offer]) -> list[Offer]:
        if self._visits[self._node] > 1 or self._level.limits.max_model_calls < 2:
            return []
        first = {offer.target: offer for offer in reversed(offers) if offer.kind == "tool"}
        return [offer for offer in reversed(first.values()) if offer.target not in _LEFT_ALONE]

    def delegates(self, offers: list[Offer]) -> list[Offer]:
        unasked = [offer for offer in offers if offer.kind == "delegate" and not self._visits[offer.target]]
        return unasked[: max(0, self._turns_left() - 1)]

    def handoff(self, offers: list[Offer], must: bool) -> Offer | None:
        handoffs = [offer for offer in offers if offer.kind == "handoff"]
        distances = {offer.target: self._distance_to_new(offer.target) for offer in handoffs}
        if must:
            return min(handoffs, key=lambda o: (self._visits[o.target], distances[o.target] or 0), default=None)
        # A node that hands off does not take its flow edges, so those have their turn first.
        if self._visits[self._node] > len(handoffs) or self._flows_somewhere_new() or not self._may_hand_off():
            return None
        onward = [offer for offer in handoffs if distances[offer.target] is not None]
        return min(onward, key=lambda offer: distances[offer.target] or 0, default=None)

    def conditions(self) -> tuple[Condition | None, list[Condition]]:
        """The `if` that this node's reply should meet, if any, and those that it should not."""
        if guard := self.guard():
            return replies.plain(self._graph, self._node, guard.pass_if), []
        edges = self._flows(self._node)
        guarded = [edge for edge in edges if edge.condition is not None]
        chosen = min(guarded, key=self._wear, default=None)
        may_meet_none = len(guarded) < len(edges)
        if chosen and may_meet_none and self._wear(chosen) > _WAY_OUT:
            chosen = None
        wanted = self._plain(chosen) if chosen else None
        return wanted, [other for other in map(self._plain, guarded) if other and other != wanted]

    def guard(self) -> Guard | None:
        team = self._level.team
        is_guarding = not self._history or self._history[-1] != self._node
        guards = (*team.input_guards, *team.output_guards) if is_guarding else ()
        return next((guard for guard in guards if guard.node == name_of(self._node)), None)

    def lists(self) -> list[str]:
        """The fields of this node's reply that an `each` reads; "" is the whole reply."""
        fields = (replies.own_field(self._graph, self._node, edge.each) for edge in self._flows(self._node))
        return [field for field in fields if field is not None]

    def _plain(self, edge: Edge) -> Condition | None:
        return replies.plain(self._graph, self._node, edge.condition) if isinstance(edge.condition, Condition) else None

    def _flows(self, path: str) -> list[Edge]:
        """Nothing fails on purpose in a dry run."""
        return [edge for edge in self._graph.edges(path, "flow") if edge.condition != "failed"]

    def stop_phrase(self) -> str:
        """The team's stop phrase, once there is nothing more to show."""
        if self._is_delegate() or self.guard():
            return ""
        done = self._distance_to_new(self._node) is None or self._visits[self._node] > 2
        routed = any(map(self._graph.is_router, self._next(self._node)))
        spent = self._turns_left() < 2 or (routed and not self._may_hand_off())
        return self._level.team.stop_phrase if done or spent else ""

    def _wear(self, edge: Edge) -> float:
        target = self._graph.target(self._node, edge)
        if target == END:
            return _WAY_OUT if self._turns_left() > len(self._level.team.nodes) else 0.5
        loops = self._graph.reaches(target, self._node) or target == self._node
        return self._visits[target] if loops else min(self._visits[target], _WAY_OUT)

    def _next(self, path: str) -> list[str]:
        edges = (edge for edge in self._graph.edges(path) if edge.kind != "delegate" and edge.condition != "failed")
        targets = (self._graph.target(path, edge) for edge in edges)
        return [target for target in targets if target != END]

    def _distance_to_new(self, start: str) -> int | None:
        """The steps from `start` to a node that has had no turn."""
        seen, frontier, steps = {start}, {start}, 0
        while frontier:
            if not all(self._visits[path] for path in frontier):
                return steps
            frontier = {target for path in frontier for target in self._next(path)} - seen
            seen |= frontier
            steps += 1
        return None

    def _flows_somewhere_new(self) -> bool:
        targets = (self._graph.target(self._node, edge) for edge in self._flows(self._node))
        return any(target != END and not self._visits[target] for target in targets)

    def _is_delegate(self) -> bool:
        edges = self._level.team.edges
        return any(edge.kind == "delegate" and self._graph.target(self._node, edge) == self._node for edge in edges)

    def _turns(self) -> list[str]:
        prefix = f"{self._level.path}/" if self._level.path else ""
        return [path for path in self._history if path.startswith(prefix)]

    def _turns_left(self) -> int:
        return self._level.max_iterations - len(self._turns())

    def _may_hand_off(self) -> bool:
        limits, turns = self._level.limits, self._turns()
        window = limits.repetitive_handoff_detection_window
        recent = [path for path in turns if not self._graph.is_router(path)][-window:]
        repeats = window == len(recent) and len(set(recent)) < limits.repetitive_handoff_min_unique_agents
        return len(turns) <= limits.max_handoffs and self._turns_left() > self._is_delegate() and not repeats
