"""Outcomes, duration and spend of a set of runs, from their rows alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Any

from django.db.models import Count, Max, Q, Sum

from runs.models import DAY_CREATED, UNFINISHED, RunQuerySet

OUTCOMES = ("completed", "failed", "cancelled", "unfinished")

_SECONDS = {0: "0 s", 1: "1 s", 5: "5 s", 15: "15 s", 60: "1 min", 300: "5 min", 900: "15 min", 3600: "1 h"}
_MOST_DAYS_BY_DAY = 92
_TOP = 8


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    share: float  # of the longest bar of its chart, in per cent
    query: dict[str, str]  # the filters that list its runs
    parts: dict[str, int]  # by outcome


@dataclass(frozen=True)
class Charts:
    runs: int
    completed_share: float | None
    mean_seconds: float | None
    cost: float | None
    judging: float  # the part of the cost that went to evals' judges
    unpriced: int
    outcomes: list[Bar]
    spend: list[Bar]
    reasons: list[Bar]
    durations: list[Bar]
    spenders: list[Bar]


def draw(runs: RunQuerySet, since: date | None, until: date) -> Charts | None:
    runs = runs.order_by()
    days = _by_day(runs)
    if not days:
        return None
    first = date.fromisoformat(min(group["day"] for group in days))
    periods = _periods(max(since or first, first - timedelta(days=366)), min(until, first + timedelta(days=36_500)))
    ended = [group for group in days if group["status"] not in UNFINISHED]
    finished = sum(group["runs"] for group in ended)
    judged = _judging_by_day(runs)
    costs = [group["dollars"] for group in days + judged if group["dollars"] is not None]
    return Charts(
        runs=sum(group["runs"] for group in days),
        completed_share=100 * sum(g["runs"] for g in ended if g["status"] == "completed") / finished if ended else None,
        mean_seconds=sum(group["time"] for group in ended) / finished if ended else None,
        cost=sum(costs) if costs else None,
        judging=sum(group["dollars"] for group in judged),
        unpriced=sum(group["unpriced"] for group in days),
        outcomes=_over_time(days, periods, "runs"),
        spend=_over_time(days + judged, periods, "dollars"),
        reasons=_reasons(ended),
        durations=_durations(runs),
        spenders=_spenders(runs),
    )


def _by_day(runs: RunQuerySet) -> list[dict[str, Any]]:
    grouped = runs.values("status", "reason", day=DAY_CREATED)
    unpriced = Count("status", filter=Q(cost=None, dry_run=False, model_calls__gt=0))
    totals = grouped.annotate(runs=Count("*"), time=Sum("seconds"), dollars=Sum("cost"), unpriced=unpriced)
    return [dict(group) for group in totals]


def _judged(runs: RunQuerySet) -> RunQuerySet:
    """What it cost to score an eval's run is spend too, and is kept with the eval."""
    return runs.filter(trials__judge_cost__gt=0)


def _judging_by_day(runs: RunQuerySet) -> list[dict[str, Any]]:
    totals = _judged(runs).values("status", day=DAY_CREATED).annotate(dollars=Sum("trials__judge_cost"))
    return [dict(group) for group in totals]


def _periods(since: date, until: date) -> dict[str, list[str]]:
    """The days of each bar, by its label: a day each, or a month where the days are too many to see."""
    days = [(since + timedelta(days=n)).isoformat() for n in range((until - since).days + 1)]
    periods: dict[str, list[str]] = defaultdict(list)
    for day in days:
        periods[day if len(days) <= _MOST_DAYS_BY_DAY else day[:7]].append(day)
    return periods


def _over_time(groups: list[dict[str, Any]], periods: dict[str, list[str]], measure: str) -> list[Bar]:
    by_outcome: dict[str, Counter[str]] = defaultdict(Counter)
    for group in groups:
        label = group["day"] if group["day"] in periods else group["day"][:7]
        by_outcome[label]["unfinished" if group["status"] in UNFINISHED else group["status"]] += group[measure] or 0
    longest = max(counts.total() for counts in by_outcome.values())
    return [
        Bar(
            label,
            by_outcome[label].total(),
            _share(by_outcome[label].total(), longest),
            {"since": days[0], "until": days[-1]},
            {outcome: by_outcome[label][outcome] for outcome in OUTCOMES if by_outcome[label][outcome]},
        )
        for label, days in periods.items()
    ]


def _reasons(groups: list[dict[str, Any]]) -> list[Bar]:
    counts: Counter[str] = Counter()
    for group in groups:
        counts[group["reason"]] += group["runs"]
    return _ranked(dict(counts.most_common()), "reason")


def _durations(runs: RunQuerySet) -> list[Bar]:
    bands = {
        f"{_SECONDS[low]} to {_SECONDS[high]}": Q(seconds__gte=low, seconds__lt=high)
        for low, high in pairwise(_SECONDS)
    }
    bands["1 h or more"] = Q(seconds__gte=max(_SECONDS))
    counts = runs.exclude(status__in=UNFINISHED).aggregate(
        **{f"band{n}": Count("seconds", filter=band) for n, band in enumerate(bands.values())}
    )
    return _ranked({label: counts[f"band{n}"] for n, label in enumerate(bands)})


def _spenders(runs: RunQuerySet) -> list[Bar]:
    spent: dict[str, float] = defaultdict(float)
    for paid, cost in ((runs.filter(cost__gt=0), "cost"), (_judged(runs), "trials__judge_cost")):
        totals = paid.values("owner").annotate(name=Max("owner__username"), dollars=Sum(cost))
        for name, dollars in totals.values_list("name", "dollars"):
            spent[name] += dollars
    return _ranked(dict(sorted(spent.items(), key=lambda item: -item[1])[:_TOP]), "paid_by")


def _ranked(values: dict[str, float], filter_name: str = "") -> list[Bar]:
    longest = max(values.values(), default=0)
    return [
        Bar(label, value, _share(value, longest), {filter_name: label} if filter_name else {}, {})
        for label, value in values.items()
    ]


def _share(value: float, longest: float) -> float:
    return round(100 * value / longest, 1) if longest else 0
