"""The counters behind `/metrics`. They are stored apart from runs, so deleting a run never makes one go down."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from django.db import transaction

from runs.metrics.models import Tally
from swarmstudio.engine.events import ModelFailed, RunEnded
from swarmstudio.engine.state.records import EndedCall

# In seconds. Stored counts name their bucket by its bound, so a bound can be added but not taken away.
BUCKETS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 30, 60, 120, 300, 900, float("inf"))
# Users type model names, and each name costs Prometheus some forty series.
MOST_MODELS = 100
OTHER_MODELS = "other"
# Sums are whole billionths. A sum of floats can fall by a rounding error, which Prometheus takes for a restart.
BILLION = 10**9

_NAME_LENGTH = 200
_ROWS_A_MERGE = 1000


@dataclass
class Counts:
    """`runs` is by kind, then by "STATUS REASON". `models` is by model, then by what `add_calls` counts."""

    runs: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    models: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    @classmethod
    def of(cls, rows: Iterable[Tally]) -> Self:
        total = cls()
        for row in rows:
            for kind, counts in row.counts["runs"].items():
                total.runs[kind].update(counts)
            for name, counts in row.counts["models"].items():
                # "other" takes no room, since PostgreSQL reorders keys and it would push a named model out.
                has_room = name in total.models or len(total.models) - (OTHER_MODELS in total.models) < MOST_MODELS
                total.models[name if has_room else OTHER_MODELS].update(counts)
        return total

    def add_calls(self, calls: Iterable[EndedCall]) -> None:
        for called, spent in calls:
            if isinstance(spent, ModelFailed):
                counts = self.models[(called.model if called else spent.model)[:_NAME_LENGTH] or OTHER_MODELS]
                counts["stopped" if spent.kind == "stopped" else "failed"] += 1
            else:
                counts = self.models[called.model[:_NAME_LENGTH] if called else OTHER_MODELS]
                counts["replied"] += 1
                counts["unpriced"] += spent.cost is None
                if called:
                    _observe(counts, "seconds", (spent.at - called.at).total_seconds())
                if spent.first_token_seconds is not None:
                    _observe(counts, "first_token", spent.first_token_seconds)
            counts["input"] += spent.input_tokens or 0
            counts["output"] += spent.output_tokens or 0
            counts["cached"] += spent.cached_tokens
            counts["dollars"] += round((spent.cost or 0) * BILLION)

    def as_json(self) -> dict[str, object]:
        """Without zeros, nor the negative counts that a faulty model server may report."""
        return {"runs": self.runs, "models": {name: +counts for name, counts in self.models.items()}}


def kind_of(background: bool) -> str:
    return "background" if background else "interactive"


def bucket_name(histogram: str, bound: float) -> str:
    return f"{histogram} {bound}"


def _observe(counts: Counter[str], histogram: str, seconds: float) -> None:
    counts[bucket_name(histogram, BUCKETS[bisect_left(BUCKETS, seconds)])] += 1
    counts[histogram] += round(max(seconds, 0) * BILLION)


def add_run(ended: RunEnded, background: bool, calls: Iterable[EndedCall]) -> None:
    """In the commit that ends the run: so it is counted once, and a handoff pays nothing for it."""
    counts = Counts()
    counts.runs[kind_of(background)][f"{ended.status} {ended.reason}"] = 1
    counts.add_calls(calls)
    Tally.objects.create(counts=counts.as_json())


def add_calls(calls: Iterable[EndedCall]) -> None:
    """For calls outside any run."""
    counts = Counts()
    counts.add_calls(calls)
    Tally.objects.create(counts=counts.as_json())


def totals() -> Counts:
    """In one statement, so that a merge is seen whole or not at all."""
    return Counts.of(Tally.objects.order_by("id"))


def merge() -> None:
    while Tally.objects.all()[1:].exists():
        with transaction.atomic():
            first, *rest = Tally.objects.select_for_update().order_by("id")[:_ROWS_A_MERGE]
            first.counts = Counts.of([first, *rest]).as_json()
            first.save()
            Tally.objects.filter(id__in=[row.id for row in rest]).delete()
        if len(rest) + 1 < _ROWS_A_MERGE:
            return
