"""What some runs did, added up from their rows. No event is read."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from django.db.models import Count, F, Max, Q, Sum, TextField
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast
from pydantic_core import from_json

from runs.models import DAY_CREATED, Run, RunQuerySet
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import EdgeKey

COMMONEST_PATHS = 8

_ROWS_AT_ONCE = 100
_COMPLETED = Count("status", filter=Q(status=Run.Status.COMPLETED))
_OF_A_RUN: dict[str, Combinable] = {
    "seconds": F("seconds"),
    "turns": F("turns"),
    "tokens": F("input_tokens") + F("output_tokens"),
    "cost": F("cost"),
}
_OF_A_NODE = ("turns", "seconds", "input_tokens", "output_tokens", "cost")


@dataclass
class RunTotals:
    """Of a node, over the runs in which it took a turn; or of some whole runs."""

    runs: int = 0
    totals: Counter[str] = field(default_factory=Counter)
    known: Counter[str] = field(default_factory=Counter)
    deciders: Counter[str] = field(default_factory=Counter)

    @property
    def mean(self) -> dict[str, float | None]:
        """Each leaves out the runs that do not know that figure."""
        return {name: self.totals[name] / known if known else None for name, known in self.known.items()}


@dataclass
class Group(RunTotals):
    completed: int = 0
    dry_runs: int = 0

    @property
    def completed_share(self) -> float | None:
        return self.completed / self.runs if self.runs else None


@dataclass(frozen=True)
class EdgeUse:
    times: int
    runs: int


@dataclass(frozen=True)
class Path:
    nodes: list[str]
    runs: int
    completed: int
    example: str  # the id of one of its runs


@dataclass(frozen=True)
class Ending:
    node: str
    status: str
    reason: str
    runs: int


@dataclass(frozen=True)
class Figures:
    overall: Group
    versions: dict[int, Group]  # newest first
    days: dict[date, Group]  # in UTC, oldest first
    nodes: dict[str, RunTotals]
    edges: dict[EdgeKey, EdgeUse]  # busiest first
    paths: list[Path]
    endings: list[Ending]

    @property
    def routes(self) -> dict[str, int]:
        """Who decided, each time that a first message came to an agent with examples."""
        decided = sum((use.deciders for use in self.nodes.values()), Counter[str]())
        return {by: decided[by] for by in ("examples", "model")}

    @property
    def share_by_examples(self) -> float | None:
        routes = self.routes
        return routes["examples"] / total if (total := sum(routes.values())) else None


def add_up(runs: RunQuerySet) -> Figures:
    runs = runs.order_by()
    overall = Group()
    versions: defaultdict[int, Group] = defaultdict(Group)
    days: defaultdict[date, Group] = defaultdict(Group)
    for row in _by_version_and_day(runs):
        for group in (overall, versions[row["version_number"]], days[date.fromisoformat(row["day"])]):
            _add_to(group, row)
    endings = runs.values_list("end_node", "status", "reason").annotate(count=Count("*"))
    return Figures(
        overall=overall,
        versions=dict(sorted(versions.items(), reverse=True)),
        days=dict(sorted(days.items())),
        nodes=_nodes(runs),
        edges=_edges(runs),
        paths=_paths(runs),
        endings=[Ending(*ending) for ending in endings.order_by("-count", "end_node", "reason")],
    )


def _by_version_and_day(runs: RunQuerySet) -> list[Any]:
    groups = runs.values(version_number=F("version__number"), day=DAY_CREATED)
    totals = {f"total_{name}": Sum(figure) for name, figure in _OF_A_RUN.items()}
    known = {f"known_{name}": Count(figure) for name, figure in _OF_A_RUN.items()}
    dry = Count("status", filter=Q(dry_run=True))
    return list(groups.annotate(count=Count("*"), completed=_COMPLETED, dry=dry, **totals, **known))


def _add_to(group: Group, row: Json) -> None:
    group.runs += row["count"]
    group.completed += row["completed"]
    group.dry_runs += row["dry"]
    for name in _OF_A_RUN:
        group.totals[name] += row[f"total_{name}"] or 0
        group.known[name] += row[f"known_{name}"]


def _batches(runs: RunQuerySet, column: str) -> Iterator[list[Any]]:
    """A JSON column's values. The ORM's parsing, a row at a time, would take most of the page's time."""
    texts = runs.values_list(Cast(column, TextField()), flat=True).iterator()
    while batch := list(islice(texts, _ROWS_AT_ONCE)):
        yield from_json(f"[{','.join(batch)}]")


def _nodes(runs: RunQuerySet) -> dict[str, RunTotals]:
    nodes: defaultdict[str, RunTotals] = defaultdict(RunTotals)
    for batch in _batches(runs, "agents"):
        by_node: defaultdict[str, list[Json]] = defaultdict(list)
        for path, totals in chain.from_iterable(map(dict.items, batch)):
            by_node[path].append(totals)
        for path, found in by_node.items():
            _add_to_node(nodes[path], found)
    return dict(nodes)


def _add_to_node(use: RunTotals, found: list[Json]) -> None:
    use.runs += len(found)
    use.deciders.update("examples" if one["by_examples"] else "model" for one in found if "by_examples" in one)
    for name in _OF_A_NODE:
        values = [value for value in map(itemgetter(name), found) if value is not None]
        use.totals[name] += sum(values)
        use.known[name] += len(values)


def _edges(runs: RunQuerySet) -> dict[EdgeKey, EdgeUse]:
    alike: Counter[tuple[Any, ...]] = Counter()
    for batch in _batches(runs, "edges"):
        alike.update(map(tuple, chain.from_iterable(batch)))
    times: Counter[EdgeKey] = Counter()
    takers: Counter[EdgeKey] = Counter()
    for (kind, source, target, count), how_many in alike.items():
        # A delegate's answer coming back, and the jump of a fork, are no edges of the team.
        if kind in ("handoff", "delegate", "flow"):
            times[source, target, kind] += count * how_many
            takers[source, target, kind] += how_many
    return {key: EdgeUse(count, takers[key]) for key, count in times.most_common()}


def _paths(runs: RunQuerySet) -> list[Path]:
    paths = (
        runs.annotate(path=Cast("node_history", TextField()))
        .values_list("path")
        .annotate(count=Count("*"), completed=_COMPLETED, example=Max(Cast("id", TextField())))
        .order_by("-count", "path")
    )
    return [Path(from_json(path), *figures) for path, *figures in paths[:COMMONEST_PATHS]]
