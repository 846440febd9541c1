"""Turn what 0.1.0 copied into each run into references: the thread's history, and remembered facts.

Copies of runs and facts that had been deleted are dropped. A run's own exchange is taken from the run after it, so
that it stays word for word what that run was given.
"""

import hashlib
import json
import re
import secrets
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db import migrations
from django.db.models import Min
from pydantic_core import from_json, to_json

from runs.store import references
from runs.store.references import Fact, FactIds
from swarmstudio.engine.events import Json
from swarmstudio.engine.state.archive import STUBS

ROLE = '{"role":'
FIELDS = ("task", "notes", "reply")
# The index in STUBS, by the role of the message that a piece opens, if any, and by whether it closes its message.
STUB_OF = {("user", True): 1, ("assistant", True): 2, ("user", False): 3, ("assistant", False): 4}
STUB_OF |= {("", False): 5, ("", True): 6}
RUN_COLUMNS = ("owner", "source", "task", "forked_from")
TYPES = ("run_started", "forked", "model_called", "model_replied", "tool_started", "asked", "remembered")


@dataclass
class Entry:
    """An exchange, with its index in the histories that 0.1.0 stored."""

    run: tuple[UUID, UUID]  # with its thread
    number: int
    index: int
    task: str
    facts: FactIds
    mark: int | None = None
    row: int | None = None
    variants: dict[int, int] = field(default_factory=dict)


def mark_of(exchange: Json) -> int:
    return hash(tuple(exchange[name] for name in FIELDS))


class Upgrade:
    def __init__(self, apps: Any) -> None:
        self.apps = apps
        self.contents = apps.get_model("content", "Content").objects
        self.lineages: dict[UUID, list[Entry]] = {}  # by thread: the entries that its runs can refer to
        self.numbers: dict[UUID, tuple[Any, int]] = {}  # by run: its thread and its number
        self.values: dict[tuple[int, str], str] = {}

    def model(self, name: str) -> Any:
        return self.apps.get_model("runs", name)

    def team(self, team_id: UUID) -> None:
        """Event ids give the order in which runs were made, whatever the clock did."""
        runs = self.model("Run").objects.filter(team=team_id).annotate(first=Min("events__id"))
        ordered = sorted(runs.order_by().values_list("first", "id", "thread"), key=lambda row: row[0] or 0)
        self.lineages, self.numbers, self.values = {}, {}, {}
        latest = {thread: run_id for _, run_id, thread in ordered}
        for _, run_id, _ in ordered:
            self.run(self.model("Run").objects.select_related("thread").only("thread", *RUN_COLUMNS).get(id=run_id))
        for lineage in self.lineages.values():
            for entry in lineage:
                # A step of the clock left it out of every later history.
                if entry.row is None and entry.run[0] != latest[entry.run[1]]:
                    output = self.model("Run").objects.values_list("output", flat=True).get(id=entry.run[0])
                    self.store(entry, {"task": entry.task, "notes": "", "reply": output})

    def run(self, run: Any) -> None:
        rows = list(self.model("EventRow").objects.filter(run=run.id, type__in=TYPES).order_by("seq"))
        bodies = [from_json(row.body) for row in rows]
        start: Json = bodies[0] if bodies and bodies[0]["type"] == "run_started" else {"history": [], "inputs": {}}
        history, thread, facts = start["history"], run.thread, self.facts(run, bodies)
        if thread.id not in self.lineages:
            self.open_thread(run, history)
        lineage, by_index = self.lineages[thread.id], defaultdict(list)
        for entry in lineage:
            by_index[entry.index].append(entry)
        entries = [self.match(by_index[index], exchange) for index, exchange in enumerate(history)]
        thread.length += 1
        thread.save(update_fields=["length", "inherits", "shares_memory"])
        self.model("Run").objects.filter(id=run.id).update(number=thread.length)
        self.numbers[run.id] = (thread, thread.length)
        task = re.sub(r"\{([^{}]+)\}", lambda found: start["inputs"].get(found[1], found[0]), run.task)
        lineage.append(Entry((run.id, thread.id), thread.length, len(history), task, facts))
        if history or facts:
            self.quote([body["request"] for body in bodies if "request" in body], history, entries, facts)
            start["history"] = spans([entry.number for entry in entries if entry])
            self.rewrite(rows, bodies, facts)

    def rewrite(self, rows: list[Any], bodies: list[Json], facts: FactIds) -> None:
        for row, body in zip(rows, bodies, strict=True):
            references.mask_fields(body, facts.get)
            if body != from_json(row.body):
                row.body = references.packed(body)
                row.save(update_fields=["body"])

    def open_thread(self, run: Any, history: list[Json]) -> None:
        thread = run.thread
        thread.shares_memory = run.source not in ("eval", "openai")
        lineage = self.lineages.setdefault(thread.id, [])
        if run.source == "openai":  # its caller supplied the history
            for index, exchange in enumerate(history):
                lineage.append(Entry((run.id, thread.id), index + 1, index, exchange["task"], {}))
            thread.length = len(history)
        elif source := self.numbers.get(run.forked_from_id) or self.source_of(run, history):
            other, number = source
            lineage += [entry for entry in self.lineages[other.id] if entry.number < number]
            thread.inherits = [*other.inherits, [other.id.hex, number]] if lineage else []
            thread.length, thread.shares_memory = number - 1, other.shares_memory

    def source_of(self, run: Any, history: list[Json]) -> tuple[Any, int] | None:
        """Where a fork left its thread, when the run that it was forked from is gone."""
        if run.source != "fork" or not history:
            return None
        wanted = {(index, mark_of(exchange)) for index, exchange in enumerate(history)}
        tasks = {(index, exchange["task"]) for index, exchange in enumerate(history)}
        found = [
            entry
            for lineage in self.lineages.values()
            for entry in lineage
            if self.numbers[entry.run[0]][0].owner_id == run.owner_id
            and ((entry.index, entry.mark) in wanted if entry.row else (entry.index, entry.task) in tasks)
        ]
        last = max(found, key=lambda entry: (entry.index, entry.row is not None), default=None)
        return (self.numbers[last.run[0]][0], last.number + 1) if last else None

    def match(self, candidates: list[Entry], exchange: Json) -> Entry | None:
        mark = mark_of(exchange)
        entry = next((entry for entry in candidates if entry.mark == mark), None) or next(
            (entry for entry in reversed(candidates) if entry.row is None and entry.task == exchange["task"]), None
        )
        if entry and entry.row is None:
            self.store(entry, exchange)
        return entry

    def store(self, entry: Entry, exchange: Json) -> None:
        text = {name: exchange[name] for name in FIELDS}
        text["notes"] = references.mask_text(text["notes"], entry.facts)
        row = self.model("ExchangeRow").objects.create(
            run_id=entry.run[0], thread_id=entry.run[1], number=entry.number, content_id=self.put(to_json(text))
        )
        entry.row, entry.mark = row.id, mark_of(exchange)

    def put(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        self.contents.get_or_create(digest=digest, defaults={"data": data})
        return digest

    def facts(self, run: Any, bodies: list[Json]) -> FactIds:
        """The id of each fact in the log; "" for those that had been deleted."""
        seen, edited = set[Fact](), set[Fact]()
        for body in bodies:
            listed = {Fact(scope, *pair) for scope, kept in (body.get("memory") or {}).items() for pair in kept.items()}
            seen |= listed | ({Fact(body["scope"], body["key"], body["value"])} if "key" in body else set())
            if "other memory" in body.get("change", ""):
                edited |= {fact for fact in listed if fact.scope == "user"}
        if not seen:
            return {}
        holders: dict[tuple[str, str], int] = {}
        for thread in filter(None, (self.numbers.get(run.forked_from_id, (None,))[0], run.thread)):
            rows = self.model("Memory").objects.filter(owner=thread.owner_id, team=thread.team_id)
            own = dict(rows.filter(thread=thread.id).values_list("key", "id"))
            shared = own if run.source == "eval" else dict(rows.filter(thread=None).values_list("key", "id"))
            holders |= {("thread", key): id for key, id in own.items()} | {("user", k): id for k, id in shared.items()}
        found = {fact: holders.get(fact[:2]) for fact in seen}
        return {fact: self.value(id, fact) if id else "" for fact, id in found.items() if id or fact not in edited}

    def value(self, holder: int, fact: Fact) -> str:
        if (holder, fact.value) not in self.values:
            id = self.values[holder, fact.value] = secrets.token_urlsafe(9)
            self.model("MemoryValue").objects.create(id=id, memory_id=holder, key=fact.key, value=fact.value)
        return self.values[holder, fact.value]

    def quote(self, requests: list[Json], history: list[Json], entries: list[Entry | None], facts: FactIds) -> None:
        pieces, own, quoted = list[str](), set[int](), defaultdict[int, dict[int, int]](dict)
        for request in requests:
            pieces += request["new"]
            places = [place for start, end in request["ranges"] for place in range(start, end)]
            for place, index, stub in attribute(pieces, places, history):
                if index is None:
                    own.add(place)
                else:
                    quoted[place][index] = stub
        offset = 0
        for request in requests:
            new, request["quoted"], variants = request["new"], [], []
            for at, piece in enumerate(new):
                users = {} if offset + at in own else quoted[offset + at]
                new[at] = STUBS[next(iter(users.values()))] if users else references.mask_text(piece, facts)
                for index, stub in users.items():
                    if entry := entries[index]:
                        request["quoted"].append([at, entry.number, 1, stub])
                        variants.append(self.variant(entry, piece))
            offset += len(new)
            references.take_quotes(request, variants)

    def variant(self, entry: Entry, piece: str) -> int:
        if (mark := hash(piece)) not in entry.variants:
            digest = self.put(references.mask_text(piece, entry.facts).encode())
            entry.variants[mark] = len(entry.variants)
            self.model("QuotedPiece").objects.create(
                exchange_id=entry.row, variant=entry.variants[mark], content_id=digest
            )
        return entry.variants[mark]


def attribute(pieces: list[str], places: list[int], history: list[Json]) -> Iterator[tuple[int, int | None, int]]:
    """For each piece of a request: its place, and the index and stub of the exchange that it is part of, if any."""
    texts = [pieces[place] for place in places]
    messages = json.loads("".join(texts)).get("messages", []) if history else []
    skipped = int(bool(messages) and messages[0]["role"] == "system")
    shown = shown_count(messages[skipped:], history)
    message, inside = -1 - skipped, False
    for at, (place, text) in enumerate(zip(places, texts, strict=True)):
        opens = inside and text.startswith(ROLE)
        message, inside = message + opens, inside or text.endswith('"messages":[')
        if 0 <= message < 2 * shown:
            role = ("user", "assistant")[message % 2] if opens else ""
            yield place, len(history) - shown + message // 2, STUB_OF[role, texts[at + 1].startswith(ROLE)]
        else:
            yield place, None, 0


def shown_count(messages: list[Json], history: list[Json]) -> int:
    """How many exchanges a request began with. They were always the latest, and never cut short."""
    asked = ["\n\n".join(filter(None, (exchange["task"], exchange["notes"]))) for exchange in history]
    for count in range(min(len(history), (len(messages) - 1) // 2), 0, -1):
        said = (message.get("content") or "" for message in messages[: 2 * count : 2])
        if messages[2 * count]["role"] == "user" and all(map(str.endswith, said, asked[-count:])):
            return count
    return 0


def spans(numbers: list[int]) -> list[list[int]]:
    found: list[list[int]] = []
    for number in numbers:
        if found and found[-1][1] == number - 1:
            found[-1][1] = number
        else:
            found.append([number, number])
    return found


def upgrade(apps: Any, schema_editor: Any) -> None:
    work = Upgrade(apps)
    for team_id in set(apps.get_model("runs", "Thread").objects.values_list("team", flat=True)):
        work.team(team_id)
    # A restore migrates in one transaction, and PostgreSQL alters no table that has checks pending.
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("runs", "0003_stored_once")]

    # Only a restore goes backwards, and it starts from empty tables.
    operations = [migrations.RunPython(upgrade, migrations.RunPython.noop)]
