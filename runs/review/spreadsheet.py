"""Runs as CSV, in which no cell is a formula."""

import csv
import io
from collections.abc import AsyncIterator, Callable, Iterable
from datetime import datetime

from django.db.models import F, Prefetch

from runs.history.formulas import is_formula
from runs.models import Run, RunQuerySet
from runs.review.models import Review

_STORED = (
    *("id", "created", "user", "team_name", "version_number", "model", "source", "dry_run", "status", "reason"),
    *("message", "turns", "seconds", "model_calls", "input_tokens", "output_tokens", "cost", "task", "output"),
)
_DERIVED: dict[str, Callable[[Run], str]] = {
    "node_history": lambda run: " > ".join(run.node_history),
    "findings": lambda run: " ".join(run.findings),
    "verdicts": lambda run: " ".join(r.verdict for r in run.reviews.all() if r.verdict and r.turn is None),
    "reviews": lambda run: "\n".join(f"{r.reviewer}, {r}: {r.note}".removesuffix(": ") for r in run.reviews.all()),
}


async def lines(runs: RunQuerySet) -> AsyncIterator[str]:
    # Without the byte order mark, Excel does not read the file as UTF-8.
    yield "\ufeff" + _line([*_STORED, *_DERIVED])
    named = runs.annotate(user=F("owner__username"), team_name=F("team__name"), version_number=F("version__number"))
    reviews = Prefetch("reviews", Review.objects.select_related("reviewer"))
    async for run in named.prefetch_related(reviews).aiterator(chunk_size=200):
        yield _line([*(getattr(run, name) for name in _STORED), *(derive(run) for derive in _DERIVED.values())])


def _line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_cell, values))
    return line.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, str) and is_formula(value):
        return "'" + value
    return value
