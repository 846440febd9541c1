"""Having traces read, and writing each reading over its run. The run keeps its id, and so its reviews."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from designer import drafts
from designer.connections.models import Price
from designer.models import Team, Version
from runs.models import TITLE_LENGTH, TRACE, Run, Tag, Thread
from runs.review.models import Review
from runs.store import append
from runs.traces import limits, reader, store, team_graph
from runs.traces.models import Service, SpanBatch, Trace
from runs.traces.upsert import upsert
from swarmstudio import bounded
from swarmstudio.database.connections import give_back_connection
from swarmstudio.providers.setup import TokenPrice
from swarmstudio.text import shorten

if TYPE_CHECKING:
    from runs.traces.reader.reading import TraceReading

logger = logging.getLogger(__name__)

BUDGET = bounded.Budget(seconds=60, megabytes=2000)
pool = bounded.ProcessPool(4)

_PAST_ANY_TURN = 1_000_000


def read(user_id: int, traces: Sequence[Trace]) -> None:
    """The traces are one user's."""
    for some in in_groups(traces):
        quiet = [trace.heard <= timezone.now() - _quiet_time() for trace in some]
        _write(user_id, list(zip(some, quiet, _readings(some, quiet), strict=True)))


def in_groups(traces: Sequence[Trace]) -> Iterator[list[Trace]]:
    """Small ones, so that no transaction keeps a live run waiting for the database."""
    group: list[Trace] = []
    for trace in traces:
        if group and (
            len(group) == limits.TRACES_AT_A_TIME or sum(each.size for each in group) > limits.BYTES_AT_A_TIME
        ):
            yield group
            group = []
        group.append(trace)
    if group:
        yield group


def portions_of(traces: Sequence[Trace]) -> list[list[bytes]]:
    found: dict[UUID, list[bytes]] = defaultdict(list)
    for trace_id, data in SpanBatch.objects.filter(trace__in=traces).order_by("id").values_list("trace", "data"):
        found[trace_id].append(bytes(data))
    return [found[trace.id] for trace in traces]


def _quiet_time() -> timedelta:
    return timedelta(seconds=settings.TRACE_QUIET_SECONDS)


def _readings(traces: Sequence[Trace], quiet: Sequence[bool]) -> list["TraceReading"]:
    from runs.traces.reader import reading  # with protobuf, which a studio that gets no traces never loads

    received = [
        reading.Received(portions, is_quiet, trace.is_full)
        for trace, portions, is_quiet in zip(traces, portions_of(traces), quiet, strict=True)
    ]
    prices = {
        (row.connection.name, row.model): TokenPrice(row.input, row.output, row.cached_input, row.cache_write)
        for row in Price.objects.select_related("connection").order_by("connection__name")
    }
    give_back_connection()
    try:
        found = pool.run(BUDGET, reading.read_each, received, prices)
    except bounded.OverBudget as over:
        if len(traces) > 1:
            return [_readings([trace], [is_quiet])[0] for trace, is_quiet in zip(traces, quiet, strict=True)]
        logger.warning("Reading the trace %s %s", traces[0], over)
        found = [None]
    return [each or reading.unreadable(trace.heard) for trace, each in zip(traces, found, strict=True)]


@transaction.atomic
def _write(user_id: int, readings: Sequence[tuple[Trace, bool, "TraceReading"]]) -> None:
    store.lock(user_id)
    ids = [trace.id for trace, *_ in readings]
    runs = store.lock_runs(ids)
    stored = Trace.objects.in_bulk(ids)
    written, changed = [], []
    for as_read, was_quiet, reading in readings:
        trace = stored.get(as_read.id)
        # It may have been deleted, or read again with more spans, or have turned out not to be quiet.
        if not trace or as_read.arrivals < (trace.arrivals if was_quiet else trace.arrivals_read):
            continue
        if as_read.arrivals == trace.arrivals:
            trace.due = None if reading.columns["ended"] else trace.heard + _quiet_time()
        if reading.digest != trace.digest:
            changed.append((trace, reading))
        trace.run_id, trace.arrivals_read = trace.id, as_read.arrivals
        trace.reader, trace.digest = reader.VERSION, reading.digest
        written.append(trace)
    if changed:
        services = Service.objects.in_bulk({trace.service_id for trace, _ in changed})
        versions = {id: _redraw(service, changed) for id, service in services.items()}
        _write_runs(user_id, changed, versions, runs)
    upsert(written, ["run", "arrivals_read", "due", "reader", "digest", "marks"])


def _redraw(service: Service, readings: Sequence[tuple[Trace, "TraceReading"]]) -> Version:
    """Brings the team's graph up to date, and gives the version that holds it."""
    counts = Counter[str](service.marks)
    for trace, reading in readings:
        if trace.service_id == service.id:
            if trace.marks:
                counts -= Counter(trace.marks)
            room = team_graph.MOST_MARKS - len(counts)
            new = [mark for mark in reading.marks if mark not in counts][: max(room, 0)]
            trace.marks = [*(mark for mark in reading.marks if mark in counts), *new]
            counts.update(trace.marks)
    Service.objects.filter(id=service.id).update(marks=counts)
    version = Version.objects.only("team", "digest").get(team=service.team_id)
    text = drafts.encode(team_graph.document(service.name, counts))
    team = Team.objects.filter(id=service.team_id)
    if (digest := drafts.digest(text)) == version.digest:
        team.update(updated=timezone.now())
    else:
        team.update(updated=timezone.now(), draft=text, revision=F("revision") + 1)
        Version.objects.filter(id=version.id).update(document=text, digest=digest)
    return version


def _write_runs(
    user_id: int,
    readings: Sequence[tuple[Trace, "TraceReading"]],
    versions: dict[int, Version],
    before: dict[UUID, tuple[int, list[str]]],
) -> None:
    runs, threads, tags = [], [], {}
    for trace, reading in readings:
        version = versions[trace.service_id]
        whose = {"id": trace.id, "owner_id": user_id, "team_id": version.team_id}
        run = Run(**whose, version_id=version.id, thread_id=trace.id, source=TRACE, has_files=False, **reading.columns)
        run.title = shorten(" ".join(run.task[: 10 * TITLE_LENGTH].split()), TITLE_LENGTH)
        run.metadata = {"trace_id": trace.trace_id} | ({"session": reading.session} if reading.session else {})
        run.reading = before[run.id][0] + 1 if run.id in before else 1
        runs.append(run)
        tags[run.id] = [*reading.tags, *((Tag.Kind.METADATA, Tag.of_metadata(*pair)) for pair in run.metadata.items())]
        if run.id not in before:
            threads.append(Thread(**whose, created=run.created, shares_memory=False, length=1))
    upsert(threads)
    fields = [*readings[0][1].columns, "title", "metadata", "reading"]
    upsert(runs, fields)
    again = [run for run in runs if run.id in before]
    append.replace_logs({trace.id: reading.events for trace, reading in readings}, tags, [run.id for run in again])
    _move_reviews({run.id: (before[run.id][1], run.node_history) for run in again})


def _move_reviews(paths: dict[UUID, tuple[list[str], list[str]]]) -> None:
    """A review of an agent's second turn stays with that agent's second turn, if the new reading has one."""
    shifted = [id for id, (old, new) in paths.items() if old != new[: len(old)]]
    for run_id in set(Review.objects.filter(run__in=shifted, turn__isnull=False).values_list("run", flat=True)):
        old, new = map(_turns, paths[run_id])
        moves = {turn: new.get(which) for which, turn in old.items()}
        reviews = Review.objects.filter(run=run_id, turn__isnull=False)
        turns = {turn or 0 for turn in reviews.values_list("turn", flat=True)}
        if all(moves.get(turn) for turn in turns):
            reviews.update(turn=F("turn") + _PAST_ANY_TURN)  # out of each other's way
            for turn in turns:
                reviews.filter(turn=turn + _PAST_ANY_TURN).update(turn=moves[turn])


def _turns(node_history: list[str]) -> dict[tuple[str, int], int]:
    """Each turn's number, by its node and how many turns that had had."""
    had: Counter[str] = Counter()
    turns = {}
    for number, node in enumerate(node_history, 1):
        turns[node, had[node]] = number
        had[node] += 1
    return turns
