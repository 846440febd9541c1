"""An event as it is stored: history, state, facts and large texts are left out, and put back when it is read.

So each is stored once, and what has been deleted since is in no log. Most events hold none, and are stored as they are.
"""

from collections.abc import Sequence
from functools import cached_property
from uuid import UUID

from django.db.models import QuerySet
from pydantic_core import from_json, to_json

from runs.memory import Memories
from runs.models import EventText, Run, Thread
from runs.store import exchanges, facts, references
from runs.store.references import CONTENT, KEY, LINE, PACKED, QUOTED_LINE, VALUE
from swarmstudio.content import store as content
from swarmstudio.content.models import Content
from swarmstudio.database.prepared import first, prepared
from swarmstudio.engine.events import DELETED, Event, Forked, Json, ModelCalled, RunStarted

LARGE = 2000  # characters; a shorter text takes less space than the rows that would refer to it


def pack(run: Run, events: Sequence[Event], lines: Sequence[str], shown: Memories, source: Run | None) -> list[str]:
    """`lines` are the events' JSON. See `KnownFacts` for the last two. The caller holds the transaction."""
    packer = _Packer(run, shown, source)
    stored = [
        packer.pack(line) if _may_refer(run, event, line) else line for event, line in zip(events, lines, strict=True)
    ]
    if packer.large:
        holders = [EventText(run_id=run.id, content_id=digest) for digest in content.put_all(list(packer.large))]
        EventText.objects.bulk_create(holders, ignore_conflicts=True)
    return stored


def _may_refer(run: Run, event: Event, line: str) -> bool:
    if len(line) >= LARGE or "emember" in line:
        return True
    if isinstance(event, ModelCalled):
        return bool(event.request.quoted)
    return isinstance(event, RunStarted | Forked) and bool(event.memory or run.number > 1)


class _Packer:
    def __init__(self, run: Run, shown: Memories, source: Run | None) -> None:
        self.large: set[bytes] = set()
        self._run = run
        self._facts = facts.KnownFacts(run.id, shown, source)

    def pack(self, line: str) -> str:
        body = from_json(line)
        references.mask_fields(body, self._facts.id_of)
        if body["type"] == "run_started":
            body["history"] = [[1, self._run.number - 1]] if self._run.number > 1 else []
            self._pack_state(body)
        elif body["type"] == "model_called":
            self._pack_request(body["request"])
        stored = references.packed(references.map_strings(body, self._set_aside))
        return line if stored[len(PACKED) :] == line[1:] else stored

    def _pack_state(self, start: Json) -> None:
        if start["state"] and (savers := exchanges.savers(self._thread, self._run.number, start["state"])):
            start["state"] = {name: value for name, value in start["state"].items() if name not in savers}
            start["saved_by"] = savers

    def _pack_request(self, request: Json) -> None:
        if any("emember" in piece for piece in request["new"]):
            known = self._facts.all()
            request["new"] = [references.mask_text(piece, known) for piece in request["new"]]
        if pieces := [(number, request["new"][index]) for index, number, *_ in references.quotes_of(request)]:
            references.take_quotes(request, exchanges.quote(self._thread, pieces))

    def _set_aside(self, text: str) -> str:
        if len(text) < LARGE:
            return text
        self.large.add(data := text.encode())
        return references.reference(CONTENT, content.digest_of(data))

    @cached_property
    def _thread(self) -> Thread:
        return _thread_of(self._run.id)[0]


@prepared
def _thread_of(run_id: UUID) -> QuerySet[Thread]:
    return Thread.objects.filter(runs=run_id)


def unpack(stored: Sequence[str], history_of: UUID | str | None) -> list[str]:
    """`history_of` is the events' run. With None, its thread's earlier runs are left out, as if deleted."""
    places = [place for place, line in enumerate(stored) if line.startswith(PACKED)]
    if not places:
        return list(stored)
    bodies = _with_large_texts([from_json("{" + stored[place][len(PACKED) :]) for place in places])
    _add_history(history_of, bodies)
    if starts := [body for body in bodies if "saved_by" in body]:
        for start, saved in zip(starts, exchanges.saved_by([start.pop("saved_by") for start in starts]), strict=True):
            start["state"] |= saved
    lines = list(stored)
    for place, body in zip(places, _with_facts(bodies), strict=True):
        lines[place] = to_json(body).decode()
    return lines


def _with_large_texts(bodies: list[Json]) -> list[Json]:
    rows = Content.objects.in_bulk(list(references.ids_in(bodies, CONTENT)))
    texts = {digest: bytes(row.data).decode() for digest, row in rows.items()}
    return references.resolve(bodies, lambda kind, id: texts.get(id, DELETED) if kind == CONTENT else None)


def _add_history(run_id: UUID | str | None, bodies: list[Json]) -> None:
    starts = [body for body in bodies if body.get("history")]
    requests = [body["request"] for body in bodies if body.get("request", {}).get("quoted")]
    thread = first(_thread_of(UUID(str(run_id)))) if run_id and (starts or requests) else None
    for start in starts:
        start["history"] = exchanges.history(thread, start["history"]) if thread else []
    quotes = {(number, variant) for request in requests for _, number, _, variant in references.quotes_of(request)}
    texts = exchanges.quoted(thread, quotes) if thread and quotes else {}
    for request in requests:
        references.restore_quotes(request, texts)


def _with_facts(bodies: list[Json]) -> list[Json]:
    memories = [body["memory"] for body in bodies if body.get("memory")]
    listed = {item for memory in memories for items in memory.values() for item in items if isinstance(item, str)}
    found = facts.surviving(listed | references.ids_in(bodies, KEY, VALUE, LINE, QUOTED_LINE))
    for memory in memories:
        for scope, items in memory.items():
            kept = (item for item in items if isinstance(item, list) or item in found)
            memory[scope] = dict((item[0], item[1]) if isinstance(item, list) else found[item][1:] for item in kept)
    return references.resolve(bodies, lambda kind, id: references.fact_text(found.get(id), kind))
