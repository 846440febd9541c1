"""What a check looks at: one level of a team."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from swarmstudio.engine.graph import Graph, Level, join_path, level_of
from swarmstudio.engine.lint.problems import Problem, Setup
from swarmstudio.engine.spec import Agent, Condition, Edge, EdgeKind, Guard, TeamBase
from swarmstudio.engine.teamfile import Place
from swarmstudio.engine.teamfile.shape import GUARD_LISTS


@dataclass(frozen=True)
class CheckedTeam:
    graph: Graph
    level: Level
    place: Place  # of this level's team in the document
    setup: Setup | None
    levels: "dict[str, CheckedTeam]"  # all of them, by path
    _reached: dict[object, set[str]] = field(default_factory=dict)

    @property
    def team(self) -> TeamBase:
        return self.level.team

    @property
    def is_open(self) -> bool:
        return self.team.handoffs == "any"

    def at(self, *steps: str | int) -> Place:
        return (*self.place, *steps)

    def of(self, path: str) -> "CheckedTeam":
        """The level that the node at `path` is a member of."""
        return self.levels[level_of(path)]

    def has(self, name: str) -> bool:
        """Whether this is a node of the level, or the path from here to a nested team's member."""
        return join_path(self.level.path, name) in self.graph.nodes

    @cached_property
    def agents(self) -> dict[str, Agent]:
        return {name: node for name, node in self.team.nodes.items() if isinstance(node, Agent)}

    def edges(self) -> Iterator[tuple[Place, Edge]]:
        return ((self.at("edges", index), edge) for index, edge in enumerate(self.team.edges))

    def guards(self) -> Iterator[tuple[Place, Guard]]:
        return (
            (self.at(key, index), guard) for key in GUARD_LISTS for index, guard in enumerate(getattr(self.team, key))
        )

    def conditions(self) -> Iterator[tuple[Place, str | None, Condition]]:
        """Each `if` and `pass_if`, with the name of the node whose reply it reads, if that is known."""
        for place, edge in self.edges():
            if isinstance(edge.condition, Condition):
                reads_source = edge.kind == "flow" and edge.condition.value is None
                yield (*place, "if"), edge.source if reads_source else None, edge.condition
        for place, guard in self.guards():
            yield (*place, "pass_if"), guard.node if guard.pass_if.value is None else None, guard.pass_if

    def drawn(self, name: str, *kinds: EdgeKind) -> list[Edge]:
        """The edges drawn from a node: those of the given kinds, or all."""
        return [edge for edge in self._drawn.get(name, ()) if not kinds or edge.kind in kinds]

    @cached_property
    def _drawn(self) -> dict[str, list[Edge]]:
        leaving: dict[str, list[Edge]] = {}
        for edge in self.team.edges:
            leaving.setdefault(edge.source, []).append(edge)
        return leaving

    def targets(self, name: str, *kinds: EdgeKind) -> set[str]:
        """Where a node's edges lead. By name, as building the edges of `handoffs: any` is too slow for typing."""
        found = {edge.to for edge in self.drawn(name, *kinds)}
        if self.is_open and name in self.agents and (not kinds or "handoff" in kinds):
            found |= self.agents.keys() - {name} - self.team.guard_names
        return found

    def always_next(self, name: str) -> list[str]:
        """The nodes that flow edges with no `if` lead to."""
        targets = (edge.to for edge in self.drawn(name, "flow") if edge.condition is None)
        return [target for target in dict.fromkeys(targets) if target in self.team.nodes]

    def reach(self, starts: Iterable[str], *kinds: EdgeKind) -> set[str]:
        """These nodes, and all that edges of the given kinds lead on to."""
        key = frozenset(starts), kinds
        if key not in self._reached:
            reached = frontier = set(key[0])
            while frontier:
                frontier = set().union(*(self.targets(name, *kinds) for name in frontier)) - reached
                reached |= frontier
            self._reached[key] = reached
        return self._reached[key]

    def may_follow(self, first: str, then: str) -> bool:
        """Whether a reply of `first` can be on the way to `then`. A delegate's goes on with its caller."""
        if any(guard.node == then for guard in self.team.output_guards) and first not in self.team.guard_names:
            return True
        callers = (name for name in self._callers if first in self.reach(self.targets(name, "delegate")))
        return then in self.reach({*self.targets(first), *callers})

    @cached_property
    def _callers(self) -> set[str]:
        return {edge.source for edge in self.team.edges if edge.kind == "delegate"}

    @cached_property
    def under_each(self) -> set[str]:
        """The nodes that may work on an item."""
        fanned = {edge.to for edge in self.team.edges if edge.each is not None}
        aside = {edge.to for name in fanned for edge in self.drawn(name, "flow") if edge.condition == "failed"}
        return fanned | self.reach(aside.union(*(self.targets(name, "handoff", "delegate") for name in fanned)))

    @cached_property
    def told_last(self) -> set[str]:
        return self.team.guard_names | {edge.to for edge in self.team.edges if edge.condition == "failed"}

    def new_handoff(self, source: str, target: str) -> dict[str, str]:
        return {"from": source, "to": target, "when": self.suggested_when(target)}

    def suggested_when(self, target: str) -> str:
        about = self.team.nodes[target].description.strip()
        return f"The task is for {target}: {about}" if about else f"The task is for {target}."


def listed(names: Iterable[str], most: int = 5) -> str:
    """`a`, `b` and `c`."""
    words = [f"`{name}`" for name in names]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


Check = Callable[[CheckedTeam], Iterable[Problem]]
