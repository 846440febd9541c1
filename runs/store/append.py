"""Adding events to a run, with all that follows from them. The caller holds the transaction.

Every step of every run passes through here, so the usual statements are plain SQL: the ORM would take longer to
write them than the database takes to run them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import Any
from uuid import UUID

from django.db import connection
from pydantic_core import from_json

from designer.models import Team
from runs import memory, spend
from runs.metrics import tallies
from runs.models import EventRow, KeptMessage, Lease, Order, Run, Tag
from runs.store import packing
from runs.store.lease import LeaseLost
from swarmstudio.engine import events as engine
from swarmstudio.engine.events import Event, dump
from swarmstudio.engine.state.records import EndedCall
from swarmstudio.jobs import outbox

_ADVANCE = "UPDATE runs_lease SET seq = %s, losses = losses * %s WHERE run_id = %s AND epoch = %s AND seq = %s"
_EVENTS = "INSERT INTO runs_eventrow (run_id, seq, type, body) VALUES {}"
_TAGS = "INSERT INTO runs_tag (run_id, kind, value) VALUES {} ON CONFLICT DO NOTHING"
_SUMMARY = "UPDATE runs_run SET {} WHERE id = %s"
_CLEAR_UP = [
    "DELETE FROM runs_order WHERE run_id = %s",
    "DELETE FROM runs_callslot WHERE lease_id = %s",
    "DELETE FROM runs_lease WHERE run_id = %s",
]
_ROWS_A_STATEMENT = 200

# Work that a worker taking over would not have to do again.
PROGRESS = (engine.ModelReplied, engine.ToolFinished, engine.TurnEnded, engine.Answered)


class Outcome(Enum):
    GOES_ON = auto()
    SETTLED = auto()  # it ended, or waits
    REQUEUED = auto()  # it was about to wait, but an order had come


@dataclass
class Append:
    """With no events, it only brings the run's summary up to date."""

    run: Run
    epoch: int
    after: int
    events: Sequence[Event]
    summary: dict[str, Any] = field(default_factory=dict)
    tags: Sequence[tuple[str, str]] = ()
    shown: memory.Memories = field(default_factory=dict)  # the facts that the run's agents are shown
    calls: Sequence[EndedCall] = ()  # all of the run's model calls, if these events end it
    charge: Callable[[float], None] | None = None  # of a budget that the run spends, besides its owner's cap

    def __post_init__(self) -> None:
        self.lines = [dump(event) for event in self.events]
        self.progress = any(isinstance(event, PROGRESS) for event in self.events)


def write(append: Append) -> Outcome:
    run, seq = append.run, append.after + len(append.events)
    if not _execute(_ADVANCE, [seq, int(not append.progress), run.id.hex, append.epoch, append.after]):
        raise LeaseLost
    _insert_events(run, append.events, packing.pack(run, append.events, append.lines, append.shown, None))
    for event in append.events:
        _follow(run, event, append.charge)
    if append.summary:
        _update(run, append.summary)
        _watch_deadlines(run, append.summary.get("pending", ()))
    tag(run, append.tags)
    outcome = _settle(append)
    if run.for_team and (outcome is Outcome.SETTLED or _asks(append)):
        _announce(run, append.events[-1])
    return outcome


def was_written(append: Append) -> Outcome | None:
    """Find out what became of an append whose commit got no answer."""
    stored = EventRow.objects.filter(run_id=append.run.id, seq=append.after + len(append.events))
    body = stored.values_list("body", flat=True).first()
    if not (append.events and body and _stamp(body) == _stamp(append.lines[-1])):
        return None
    match append.events[-1]:
        case engine.RunWaiting() if not Lease.objects.filter(run_id=append.run.id, waiting=True).exists():
            return Outcome.REQUEUED
        case engine.RunWaiting() | engine.RunEnded():
            return Outcome.SETTLED
    return Outcome.GOES_ON


def _stamp(line: str) -> tuple[str, str]:
    """What tells an event from any other with its seq, and is the same whether or not it is packed."""
    body = from_json(line)
    return body["type"], body["at"]


def begin(run: Run, events: Sequence[Event], shown: memory.Memories, source: Run | None) -> None:
    """Store the events that a new run starts from. Nobody pays again for those that a fork copied from `source`."""
    _insert_events(run, events, packing.pack(run, events, [dump(event) for event in events], shown, source))
    Lease.objects.create(run_id=run.id, seq=len(events))


def replace_logs(
    logs: Mapping[UUID, Sequence[tuple[str, str]]], tags: Mapping[UUID, Sequence[tuple[str, str]]], had_one: list[UUID]
) -> None:
    """For observed runs, which nobody pays for here. An event is its type and its JSON."""
    EventRow.objects.filter(run__in=had_one).delete()
    Tag.objects.filter(run__in=had_one).delete()
    _insert(_EVENTS, [(id.hex, seq, *event) for id, log in logs.items() for seq, event in enumerate(log, 1)])
    _insert(_TAGS, [(id.hex, str(kind), value[: Tag.LENGTH]) for id, pairs in tags.items() for kind, value in pairs])


def tag(run: Run, tags: Sequence[tuple[str, str]]) -> None:
    _insert(_TAGS, [(run.id.hex, str(kind), value[: Tag.LENGTH]) for kind, value in tags])


def _insert_events(run: Run, events: Sequence[Event], lines: Sequence[str]) -> None:
    _insert(_EVENTS, [(run.id.hex, event.seq, event.type, line) for event, line in zip(events, lines, strict=True)])


def _insert(statement: str, rows: Sequence[tuple[str | int, ...]]) -> None:
    # Not executemany: each statement gives up the interpreter's lock, which a busy loop is slow to give back.
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[start : start + _ROWS_A_STATEMENT]
        places = ", ".join([f"({', '.join(['%s'] * len(some[0]))})"] * len(some))
        _execute(statement.format(places), [value for row in some for value in row])


def _update(run: Run, columns: dict[str, Any]) -> None:
    fields = {field.name: field for field in Run._meta.concrete_fields}
    values = [fields[name].get_db_prep_save(value, connection) for name, value in columns.items()]
    _execute(_SUMMARY.format(", ".join(f'"{name}" = %s' for name in columns)), [*values, run.id.hex])


def _execute(statement: str, values: list[Any]) -> int:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return int(cursor.rowcount)


def _follow(run: Run, event: Event, charge: Callable[[float], None] | None) -> None:
    match event:
        case engine.Spent(cost=float(cost)) if cost > 0:
            spend.charge(run.owner_id, cost)
            if charge:
                charge(cost)
        case engine.Remembered():
            memory.keep(memory.run_for_memory(run.id), event.scope, {event.key: event.value})
        case engine.Answered():
            Order.objects.filter(run_id=run.id, question=event.id).delete()


def _watch_deadlines(run: Run, pending: Sequence[engine.Json]) -> None:
    for asked in pending:
        if deadline := asked.get("deadline"):
            key, due = f"{run.id} {asked['id']}", datetime.fromisoformat(deadline)
            outbox.add("runs.expire_approval", key, owner=run.owner_id, due=due)


def _asks(append: Append) -> bool:
    return bool(append.summary.get("pending")) and any(isinstance(event, engine.Asked) for event in append.events)


def _announce(run: Run, event: Event) -> None:
    if Team.objects.filter(id=run.team_id, subscriptions__isnull=False).exists():
        status = event.status if isinstance(event, engine.RunEnded) else "waiting"
        told = {"run": str(run.id), "seq": event.seq, "status": status, "at": event.at.isoformat()}
        outbox.add("notifications.announce", f"{run.id} {event.seq}", told, owner=run.owner_id)


def _settle(append: Append) -> Outcome:
    match append.events[-1] if append.events else None:
        case engine.RunEnded() as ended:
            tallies.add_run(ended, append.run.background, append.calls)
            for statement in _CLEAR_UP:
                _execute(statement, [append.run.id.hex])
            _pass_on_kept_messages(append.run)
            return Outcome.SETTLED
        case engine.RunWaiting():
            return _wait(append.run, append.summary["pending"])
    return Outcome.GOES_ON


def _pass_on_kept_messages(run: Run) -> None:
    """They are kept under the lease's lock, so each is either seen here or finds the run ended."""
    if run.for_team and KeptMessage.objects.filter(thread=run.thread_id, run=None).exists():
        outbox.add("guests.send_kept", run.thread_id, owner=run.owner_id)


def _wait(run: Run, pending: list[engine.Json]) -> Outcome:
    """Orders are placed under the lease's lock too, so each is either seen here or finds the run waiting."""
    applying = [Order.STOP, *(question["id"] for question in pending)]
    ordered = set(Order.objects.filter(run_id=run.id, question__in=applying).values_list("question", flat=True))
    Lease.objects.filter(run_id=run.id).update(worker="", expires=None, offered=None, waiting=not ordered)
    if not ordered:
        return Outcome.SETTLED
    unanswered = [question for question in pending if question["id"] not in ordered]
    Run.objects.filter(id=run.id).update(status=Run.Status.QUEUED, pending=unanswered)
    return Outcome.REQUEUED
