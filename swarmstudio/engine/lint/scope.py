"""What a check looks at: one level of a team."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from swarmstudio.engine.graph import Graph, Level, join_path
from swarmstudio.engine.lint.problems import Problem, Setup
from swarmstudio.engine.spec import Agent, Edge, EdgeKind, TeamBase
from swarmstudio.engine.teamfile import Place


@dataclass(frozen=True)
class CheckedTeam:
    graph: Graph
    level: Level
    place: Place  # of this level's team in the document
    setup: Setup | None
    _reached: dict[object, set[str]] = field(default_factory=dict)

    @property
    def team(self) -> TeamBase:
        return self.level.team

    @property
    def is_open(self) -> bool:
        return self.team.handoffs == "any"

    def at(self, *steps: str | int) -> Place:
        return (*self.place, *steps)

    def has(self, name: str) -> bool:
        """Whether this is a node of the level, or the path from here to a nested team's member."""
        return join_path(self.level.path, name) in self.graph.nodes

    @cached_property
    def agents(self) -> dict[str, Agent]:
        return {name: node for name, node in self.team.nodes.items() if isinstance(node, Agent)}

    def edges(self) -> Iterator[tuple[Place, Edge]]:
        return ((self.at("edges", index), edge) for index, edge in enumerate(self.team.edges))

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
            found |= self.agents.keys() - {name}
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
