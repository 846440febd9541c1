"""What some runs did, added up from their rows. No event is read, and the database groups whatever it can."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date

from django.db.models import Avg, Count, F, Max, Q, TextField
from django.db.models.functions import Cast, Left

from designer.picture.overlay import EdgeKey
from runs.models import Run, RunQuerySet
from swarmstudio.engine.events import Json

COMMONEST_PATHS = 8


@dataclass(frozen=True)
class Group:
    """A mean leaves out the runs that do not know the figure."""

    runs: int
    completed: int
    seconds: float | None
    turns: float | None
    tokens: float | None
    cost: float | None

    @property
    def completed_share(self) -> float | None:
        return self.completed / self.runs if self.runs else None


@dataclass
class Mean:
    total: float = 0
    count: int = 0

    def add(self, value: float | None) -> None:
        if value is not None:
            self.total += value
            self.count += 1

    @property
    def value(self) -> float | None:
        return self.total / self.count if self.count else None


@dataclass
class NodeUse:
    """Each mean is over the runs in which the node took a turn."""

    turns: Mean = field(default_factory=Mean)
    seconds: Mean = field(default_factory=Mean)
    input_tokens: Mean = field(default_factory=Mean)
    output_tokens: Mean = field(default_factory=Mean)
    cost: Mean = field(default_factory=Mean)

    @property
    def runs(self) -> int:
        return self.turns.count

    def add(self, totals: Json) -> None:
        self.turns.add(totals["turns"])
        self.seconds.add(totals["seconds"])
        self.input_tokens.add(totals["input_tokens"])
        self.output_tokens.add(totals["output_tokens"])
        self.cost.add(totals["cost"])


@dataclass(frozen=True)
class EdgeUse:
    times: int = 0
    runs: int = 0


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
    nodes: dict[str, NodeUse]
    edges: dict[EdgeKey, EdgeUse]
    paths: list[Path]
    endings: list[Ending]


_COMPLETED = Count("status", filter=Q(status=Run.Status.COMPLETED))
_GROUP = (
    Count("*"),
    _COMPLETED,
    Avg("seconds"),
    Avg("turns"),
    Avg(F("input_tokens") + F("output_tokens")),
    Avg("cost"),
)
_NAMED = {f"figure_{position}": figure for position, figure in enumerate(_GROUP)}


def add_up(runs: RunQuerySet) -> Figures:
    runs = runs.order_by()
    by_version = runs.values_list("version__number").annotate(**_NAMED).order_by("-version__number")
    # On SQLite, TruncDate calls back into Python for every row.
    by_day = runs.annotate(day=Left(Cast("created", TextField()), 10)).values_list("day").annotate(**_NAMED)
    endings = runs.values_list("end_node", "status", "reason").annotate(count=Count("*"))
    return Figures(
        overall=Group(*runs.aggregate(**_NAMED).values()),
        versions={number: Group(*figures) for number, *figures in by_version},
        days={date.fromisoformat(day): Group(*figures) for day, *figures in by_day.order_by("day")},
        nodes=_nodes(runs),
        edges=_edges(runs),
        paths=_paths(runs),
        endings=[Ending(*ending) for ending in endings.order_by("-count", "end_node", "reason")],
    )


def _nodes(runs: RunQuerySet) -> dict[str, NodeUse]:
    nodes: defaultdict[str, NodeUse] = defaultdict(NodeUse)
    for agents in runs.values_list("agents", flat=True).iterator():
        for path, totals in agents.items():
            nodes[path].add(totals)
    return dict(nodes)


def _edges(runs: RunQuerySet) -> dict[EdgeKey, EdgeUse]:
    times: Counter[EdgeKey] = Counter()
    takers: Counter[EdgeKey] = Counter()
    for text, alike in runs.values_list(Cast("edges", TextField())).annotate(Count("status")):
        for kind, source, target, count in json.loads(text):
            # A delegate's answer coming back, and the jump of a fork, are no edges of the team.
            if kind in ("handoff", "delegate", "flow"):
                times[source, target, kind] += count * alike
                takers[source, target, kind] += alike
    return {key: EdgeUse(count, takers[key]) for key, count in times.most_common()}


def _paths(runs: RunQuerySet) -> list[Path]:
    paths = (
        runs.annotate(path=Cast("node_history", TextField()))
        .values_list("path")
        .annotate(count=Count("*"), completed=_COMPLETED, example=Max(Cast("id", TextField())))
        .order_by("-count", "path")
    )
    return [Path(json.loads(path), *figures) for path, *figures in paths[:COMMONEST_PATHS]]
