"""Keeping the spans that arrive. A group of traces costs the same few statements as one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from designer import drafts
from designer.models import Team
from runs.models import Run
from runs.traces import limits, team_graph
from runs.traces.models import SPAN_ID_BYTES, Service, SpanBatch, Trace
from runs.traces.upsert import upsert
from swarmstudio.database.vendors import vendor

if TYPE_CHECKING:
    from runs.traces.otlp import Portion

# A trace that someone has begun to read is left to them for this long.
READING_TIME = timedelta(minutes=2)

_ROWS_A_STATEMENT = 50
# A trace is read whole each time. So a larger one than this is read at once only if it has grown by a quarter.
_SMALL_SPANS, _SMALL_BYTES = 200, 1_000_000


@dataclass
class Intake:
    to_read: list[Trace] = field(default_factory=list)  # now; workers read the rest in a moment
    rejected: Counter[str] = field(default_factory=Counter)  # spans, by the reason


@transaction.atomic
def keep(user: User, portions: Sequence["Portion"]) -> Intake:
    """For a few dozen traces at most."""
    lock(user.id)
    intake, now = Intake(), timezone.now()
    services = _services(user, {portion.service for portion in portions})
    sent: dict[tuple[int, str], list[Portion]] = defaultdict(list)
    for portion in portions:
        if service := services.get(portion.service):
            sent[service.id, portion.trace_id].append(portion)
        else:
            intake.rejected[limits.TOO_MANY_SERVICES] += len(portion.span_ids)
    found = Trace.objects.filter(service__in=services.values(), trace_id__in={trace_id for _, trace_id in sent})
    lock_runs(ids := list(found.values_list("id", flat=True)))
    known = {(trace.service_id, trace.trace_id): trace for trace in Trace.objects.filter(id__in=ids)}
    changed, batches = [], []
    for (service_id, trace_id), of_trace in sent.items():
        trace = known.get((service_id, trace_id)) or Trace(service_id=service_id, trace_id=trace_id)
        before = trace.spans, trace.size, trace.is_full
        batches += [SpanBatch(trace_id=trace.id, data=portion.data) for portion in _take(trace, of_trace, intake)]
        if (trace.spans, trace.size, trace.is_full) != before:
            changed.append(trace)
            if _schedule(trace, before[0], before[1], now):
                intake.to_read.append(trace)
    upsert(changed, ["size", "is_full", "heard", "arrivals", "due", "span_ids"])
    SpanBatch.objects.bulk_create(batches, _ROWS_A_STATEMENT)
    return intake


def lock(user_id: int) -> None:
    """One transaction at a time changes a user's services and traces."""
    vendor().lock(f"traces of {user_id}")


def lock_runs(ids: Collection[UUID]) -> dict[UUID, tuple[int, list[str]]]:
    """Before their traces are fetched, since a deletion locks the run first. Gives `reading` and `node_history`."""
    runs = Run.objects.filter(id__in=ids).select_for_update(no_key=True).order_by("id")
    return {id: (reading or 0, path) for id, reading, path in runs.values_list("id", "reading", "node_history")}


def _take(trace: Trace, portions: Iterable["Portion"], intake: Intake) -> list["Portion"]:
    ids = bytes(trace.span_ids)
    had = {ids[start : start + SPAN_ID_BYTES] for start in range(0, len(ids), SPAN_ID_BYTES)}
    taken = []
    for portion in portions:
        if not (new := portion.span_ids - had):
            continue
        if len(had) + len(new) > limits.SPANS_A_TRACE or trace.size + portion.size > limits.BYTES_A_TRACE:
            trace.is_full = True
            intake.rejected[limits.TRACE_FULL] += len(new)
            continue
        had |= new
        trace.size += portion.size
        taken.append(portion)
    trace.span_ids = b"".join(sorted(had))
    return taken


def _schedule(trace: Trace, spans_before: int, size_before: int, now: datetime) -> bool:
    """Gives whether the request is to read it."""
    trace.heard, trace.arrivals = now, trace.arrivals + 1
    few_before = spans_before <= max(_SMALL_SPANS, trace.spans * 0.8)
    at_once = few_before and size_before <= max(_SMALL_BYTES, trace.size * 0.8)
    due = now + (READING_TIME if at_once else timedelta(seconds=trace.spans / 1000 + trace.size / 5_000_000))
    trace.due = min(due, trace.due or due)
    return at_once


def _services(user: User, names: set[str]) -> dict[str, Service]:
    """Those that there is room for. A deleted team comes back if its program is still sending."""
    own = Service.objects.filter(owner=user).defer("marks")
    services = {service.name: service for service in own.filter(name__in=names, team__deleted_at=None)}
    if wanted := sorted(names - services.keys()):
        room = max(limits.SERVICES_A_USER - own.filter(team__deleted_at=None).count(), 0)
        for name in wanted[:room]:
            services[name] = own.filter(name=name).first() or _new_service(user, name)
            Team.objects.filter(id=services[name].team_id).update(deleted_at=None)
    return services


def _new_service(user: User, name: str) -> Service:
    text = drafts.encode(team_graph.document(name, {}))
    team = Team.objects.create(owner=user, name=name, draft=text, observed=True)
    team.versions.create(number=1, document=text, digest=drafts.digest(text))
    return Service.objects.create(owner=user, name=name, team=team)
