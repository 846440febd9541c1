"""An insight as its page shows it: the overlay of the picture, and rows that each link to their runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Generic, TypeVar

from designer.picture import svg
from designer.picture.overlay import EdgeMark, NodeMark, Overlay
from runs.evals.reports.rates import percent
from runs.insights.figures import EdgeUse, Ending, Group, Path, RunTotals
from runs.insights.insight import Insight
from swarmstudio.engine.graph import EdgeKey
from swarmstudio.templatetags.studio import duration

T = TypeVar("T")

MOST_EDGES = 60
MOST_STEPS = 24
MOST_DAYS = 60
_NO_RUNS = Group()


@dataclass(frozen=True)
class Name:
    path: str
    colour: int | None  # None for a node that the version shown does not have


@dataclass(frozen=True)
class Line(Generic[T]):
    of: T
    names: list[Name]
    link: str
    share: float  # of all the runs or, for a day, of the busiest day's
    label: str = ""


class Display:
    def __init__(self, insight: Insight) -> None:
        self._insight, self._figures, self._graph = insight, insight.figures, insight.graph

    def picture(self) -> str:
        return svg.draw(self._graph.team, Overlay(dict(self._edge_marks()), dict(self._node_marks())))

    def nodes(self) -> list[Line[RunTotals]]:
        used = sorted(self._figures.nodes.items(), key=lambda item: -item[1].totals["seconds"])
        return [self._line(use, use.runs, [path], self._insight.link(agent=path)) for path, use in used]

    def edges(self) -> list[Line[EdgeUse]]:
        taken = list(self._figures.edges.items())[:MOST_EDGES]
        return [self._line(use, use.runs, key[:2], self._insight.edge_link(key), key[2]) for key, use in taken]

    def unused_nodes(self) -> list[Name]:
        return list(map(self._name, self._insight.unused_nodes))

    def unused_edges(self) -> list[Line[None]]:
        return [self._line(None, 0, key[:2], "", key[2]) for key in self._insight.unused_edges[:MOST_EDGES]]

    def paths(self) -> list[Line[Path]]:
        return [
            self._line(path, path.runs, path.nodes[:MOST_STEPS], self._insight.link(path=path.example))
            for path in self._figures.paths
        ]

    def endings(self) -> list[Line[Ending]]:
        return [
            self._line(
                end, end.runs, [end.node] if end.node else [], self._insight.link(end=end.node, reason=end.reason)
            )
            for end in self._figures.endings
        ]

    def versions(self) -> list[Line[Group]]:
        return [
            self._line(group, group.runs, [], self._insight.link(version=number), f"v{number}")
            for number, group in self._figures.versions.items()
        ]

    def days(self) -> list[Line[Group]]:
        """Every day up to the last that had a run, so that a gap shows as one."""
        days = self._figures.days
        last: date = max(days)
        shown = [last - timedelta(ago) for ago in reversed(range(min((last - min(days)).days + 1, MOST_DAYS)))]
        busiest = max(days.get(day, _NO_RUNS).runs for day in shown)
        return [
            Line(group, [], self._insight.link(since=day, until=day), group.runs / busiest, day.isoformat())
            for day in shown
            for group in [days.get(day, _NO_RUNS)]
        ]

    def _line(self, of: T, runs: int, paths: list[str] | tuple[str, ...], link: str, label: str = "") -> Line[T]:
        return Line(of, list(map(self._name, paths)), link, runs / self._figures.overall.runs, label)

    def _name(self, path: str) -> Name:
        return Name(path, self._graph.colour(path) if path in self._graph.nodes else None)

    def _edge_marks(self) -> Iterator[tuple[EdgeKey, EdgeMark]]:
        for key, use in self._figures.edges.items():
            yield key, EdgeMark(use.times, f"{use.times:,}", self._insight.edge_link(key))
        # Only those that were drawn: every unused pair of an open swarm would bury the rest.
        for key, _ in self._graph.drawn_edges():
            if key not in self._figures.edges:
                yield key, EdgeMark(unused=True)

    def _node_marks(self) -> Iterator[tuple[str, NodeMark]]:
        for path, use in self._figures.nodes.items():
            note = f"{percent(use.runs / self._figures.overall.runs)} of runs · {duration(use.mean['seconds'])}"
            yield path, NodeMark(note, self._insight.link(agent=path))
        for path in self._insight.unused_nodes:
            yield path, NodeMark(unused=True)
