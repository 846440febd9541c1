"""Reading a run's events."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet

from runs.models import EventRow, Run
from runs.store import packing
from swarmstudio.database.prepared import prepared
from swarmstudio.engine import events
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.fold import fold
from swarmstudio.engine.state.records import State

LAST_SEQ = 2**31 - 1


def lines(run_id: UUID | str, after: int = 0, limit: int | None = None, history: bool = True) -> list[str]:
    """The events after seq `after`, each as JSON. A reader that needs no earlier run saves time with no `history`."""
    bodies = _bodies(UUID(str(run_id)), min(after, LAST_SEQ), limit=limit)
    return packing.unpack(bodies, run_id if history else None)


@prepared
def _bodies(run_id: UUID, after: int, *, limit: int | None) -> QuerySet[EventRow, str]:
    rows = EventRow.objects.filter(run_id=run_id, seq__gt=after).order_by("seq")
    return rows.values_list("body", flat=True)[:limit]


def read(run_id: UUID | str, after: int = 0, limit: int | None = None, history: bool = True) -> list[events.Event]:
    return [events.load(line) for line in lines(run_id, after, limit, history)]


def select(run_id: UUID, **conditions: object) -> list[events.Event]:
    """The events whose rows meet the conditions."""
    rows = EventRow.objects.filter(run_id=run_id, **conditions).order_by("seq")
    return [events.load(line) for line in packing.unpack(list(rows.values_list("body", flat=True)), run_id)]


def starts(run_ids: Collection[UUID]) -> dict[UUID, events.RunStarted]:
    """The first event of each run that has one, with no history."""
    bodies = dict(EventRow.objects.filter(run__in=run_ids, seq=1).values_list("run", "body"))
    found = zip(bodies, map(events.load, packing.unpack(list(bodies.values()), None)), strict=True)
    return {id: event for id, event in found if isinstance(event, events.RunStarted)}


def graph_and_state(run: Run) -> tuple[Graph, State]:
    return Graph(run.version.spec), fold(read(run.id))
