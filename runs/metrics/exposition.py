"""The studio's metrics, all read from the database: any web server gives the same answer, for every worker."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import accumulate
from typing import get_args

from django.db.models import Count, Min, Q
from django.utils import timezone
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from runs.metrics import tallies
from runs.metrics.tallies import BILLION, BUCKETS, bucket_name, kind_of
from runs.models import UNFINISHED, CallSlot, Lease, Run
from swarmstudio.engine.events import Reason
from swarmstudio.engine.planner.plan import status_of
from swarmstudio.jobs.models import Job

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

ByModel = Mapping[str, Counter[str]]


def text() -> bytes:
    return generate_latest(_Studio())


class _Studio(Collector):
    def collect(self) -> Iterator[Metric]:
        totals = tallies.totals()
        yield from _queue()
        yield from _jobs()
        yield _ended_runs(totals)
        yield from _model_counters(totals.models)
        yield _histogram(totals.models, "seconds", "call", "From a model call's start to the end of its reply.")
        yield _histogram(totals.models, "first_token", "first_token", "From a model call's start to its first token.")


def _queue() -> Iterator[Metric]:
    """Only unfinished runs are read, by their index."""
    grouped = Run.objects.on_workers().values("status", "background")
    rows = grouped.annotate(runs=Count("*"), oldest=Min("created", filter=Q(started=None)))
    found = {(row["status"], row["background"]): row for row in rows}
    runs = GaugeMetricFamily("swarmstudio_runs", "Runs that have not ended.", labels=["status", "kind"])
    about = "How long the oldest run that no worker has begun has waited."
    waited = GaugeMetricFamily("swarmstudio_queue_oldest_seconds", about, labels=["kind"])
    for background in (False, True):
        for status in UNFINISHED:
            row = found.get((status, background))
            runs.add_metric([status, kind_of(background)], row["runs"] if row else 0)
            if status == Run.Status.QUEUED:
                waited.add_metric([kind_of(background)], _age(row["oldest"] if row else None))
    yield runs
    yield waited
    lost = Lease.objects.expired().count()
    yield GaugeMetricFamily("swarmstudio_runs_lost", "Runs whose worker went away, and that none has taken over.", lost)
    queued = CallSlot.objects.filter(held=False).count()
    yield GaugeMetricFamily("swarmstudio_model_calls_queued", "Model calls that wait for a slot.", queued)


def _jobs() -> Iterator[Metric]:
    due = Job.objects.filter(due__lte=timezone.now(), worker="").aggregate(jobs=Count("*"), oldest=Min("due"))
    yield GaugeMetricFamily("swarmstudio_jobs_due", "Jobs that are due, and that no worker has begun.", due["jobs"])
    yield GaugeMetricFamily("swarmstudio_jobs_oldest_seconds", "How late the oldest of those is.", _age(due["oldest"]))


def _age(since: datetime | None) -> float:
    return round(max((timezone.now() - since).total_seconds(), 0), 3) if since else 0


def _ended_runs(totals: tallies.Counts) -> Metric:
    """Every reason is listed from the start, since `increase()` misses the first count of a series that is new."""
    family = CounterMetricFamily("swarmstudio_runs_ended", "Runs that ended.", labels=["status", "reason", "kind"])
    possible = dict.fromkeys((f"{status_of(reason)} {reason}" for reason in get_args(Reason)), 0)
    for kind in map(kind_of, (False, True)):
        for ending, count in {**possible, **totals.runs[kind]}.items():
            family.add_metric([*ending.split(), kind], count)
    return family


def _model_counters(models: ByModel) -> list[Metric]:
    calls = CounterMetricFamily("swarmstudio_model_calls", "Attempts at a model call.", labels=["model", "outcome"])
    tokens = CounterMetricFamily("swarmstudio_model_tokens", "As providers reported them.", labels=["model", "type"])
    cached = CounterMetricFamily("swarmstudio_model_cached_tokens", "Input tokens read from a cache.", labels=["model"])
    dollars = CounterMetricFamily(
        "swarmstudio_spend_dollars", "US dollars, where the price is known.", labels=["model"]
    )
    unpriced = CounterMetricFamily("swarmstudio_unpriced_calls", "Replies of unknown price.", labels=["model"])
    for name, counts in sorted(models.items()):
        for outcome in ("replied", "failed", "stopped"):
            calls.add_metric([name, outcome], counts[outcome])
        for direction in ("input", "output"):
            tokens.add_metric([name, direction], counts[direction])
        cached.add_metric([name], counts["cached"])
        dollars.add_metric([name], counts["dollars"] / BILLION)
        unpriced.add_metric([name], counts["unpriced"])
    return [calls, tokens, cached, dollars, unpriced]


def _histogram(models: ByModel, stored_as: str, name: str, about: str) -> Metric:
    family = HistogramMetricFamily(f"swarmstudio_model_{name}_seconds", about, labels=["model"])
    for model, counts in sorted(models.items()):
        up_to = accumulate(counts[bucket_name(stored_as, bound)] for bound in BUCKETS)
        buckets = list(zip(map(floatToGoString, BUCKETS), up_to, strict=True))
        family.add_metric([model], buckets, counts[stored_as] / BILLION)
    return family
