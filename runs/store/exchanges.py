"""A thread's history, stored once. Each exchange belongs to its run, and goes when that is deleted."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic_core import from_json, to_json

from runs.models import ExchangeRow, QuotedPiece, Run, Thread
from swarmstudio.content import store as content
from swarmstudio.database.prepared import prepared
from swarmstudio.engine.events import Exchange, Json
from swarmstudio.text import storable_value

# The threads whose exchanges a fork's thread inherits, each with the number before which it does.
_Inherited = tuple[tuple[str, int], ...]


def add(run: Run, exchanges: Sequence[Exchange], first: int) -> None:
    """They are numbered from `first`."""
    texts = [to_json(storable_value(exchange.model_dump(exclude={"number"}))) for exchange in exchanges]
    ExchangeRow.objects.bulk_create(
        ExchangeRow(run_id=run.id, thread_id=run.thread_id, number=number, content_id=digest)
        for number, digest in enumerate(content.put_all(texts), first)
    )


@prepared
def own_exchange(run_id: UUID, number: int) -> QuerySet[ExchangeRow]:
    return ExchangeRow.objects.filter(run=run_id, number=number)


def inheritance(source: Run) -> list[tuple[str, int]]:
    """What the thread of a fork of this run inherits."""
    thread = source.thread
    has_earlier = any(rows.filter(number__lt=source.number).exists() for rows in (thread.exchanges, thread.runs))
    return [*thread.inherits, *[(thread.id.hex, source.number)] * has_earlier]


def history(thread: Thread, spans: Sequence[Sequence[int]]) -> list[Json]:
    """Those that survive, of the numbers from each span's first to its last."""
    rows = _texts(thread.id, spans[0][0], spans[-1][1], inherited=_inherited(thread))
    return [
        from_json(bytes(data)) | {"number": number}
        for number, data in rows
        if any(first <= number <= last for first, last in spans)
    ]


@prepared
def _texts(
    thread_id: UUID, first: int, last: int, *, inherited: _Inherited
) -> QuerySet[ExchangeRow, tuple[int, bytes | memoryview]]:
    return _between(thread_id, first, last, inherited).order_by("number").values_list("number", "content__data")


def savers(thread: Thread, before: int, state: Json) -> dict[str, str]:
    """For each variable of a thread's state, the id of the latest run that saved it."""
    found: dict[str, str] = {}
    runs = (
        Run.objects.filter(_lineage(thread.id, _inherited(thread)), number__lt=before)
        .exclude(saved={})
        .order_by("-number")
    )
    for run_id, saved in runs.values_list("id", "saved").iterator(20):
        found = {name: run_id.hex for name, value in saved.items() if name in state and state[name] == value} | found
        if len(found) == len(state):
            break
    return found


def saved_by(savers: Sequence[dict[str, str]]) -> list[Json]:
    """For each result of `savers`, the variables whose runs survive."""
    runs = Run.objects.filter(id__in={id for each in savers for id in each.values()})
    saved = {id.hex: values for id, values in runs.values_list("id", "saved")}
    return [{name: saved[id][name] for name, id in each.items() if id in saved} for each in savers]


def quote(thread: Thread, pieces: Sequence[tuple[int, str]]) -> list[int]:
    """Store the pieces of a request that came from these exchanges. Gives which variant of its exchange each is."""
    numbers = [number for number, _ in pieces]
    data = [text.encode() for _, text in pieces]
    wanted = list(zip(numbers, map(content.digest_of, data), strict=True))
    known = _variants(thread, numbers)
    if missing := [number for number, digest in wanted if digest not in known[number]]:
        # A fork may be quoting the same exchange, or its run may be on its way out.
        ids = dict(_locked(thread.id, min(missing), max(missing), inherited=_inherited(thread)))
        known |= _variants(thread, missing)
        fresh: list[tuple[QuotedPiece, bytes]] = []
        for (number, digest), piece in zip(wanted, data, strict=True):
            if number in ids and digest not in known[number]:
                variant = known[number][digest] = len(known[number])
                fresh.append((QuotedPiece(exchange_id=ids[number], variant=variant, content_id=digest), piece))
        content.put_all([piece for _, piece in fresh])
        QuotedPiece.objects.bulk_create(row for row, _ in fresh)
    return [known[number].get(digest, 0) for number, digest in wanted]


def quoted(thread: Thread, wanted: set[tuple[int, int]]) -> dict[tuple[int, int], str]:
    """The pieces that survive, by exchange and variant."""
    numbers = [number for number, _ in wanted]
    variants = {variant for _, variant in wanted}
    found = _pieces(thread.id, min(numbers), max(numbers), variants, inherited=_inherited(thread))
    return {(number, variant): bytes(data).decode() for number, variant, data in found}


@prepared
def _pieces(
    thread_id: UUID, first: int, last: int, variants: Collection[int], *, inherited: _Inherited
) -> QuerySet[QuotedPiece, tuple[int, int, bytes | memoryview]]:
    rows = QuotedPiece.objects.filter(exchange__in=_between(thread_id, first, last, inherited), variant__in=variants)
    return rows.values_list("exchange__number", "variant", "content__data")


def _variants(thread: Thread, numbers: Sequence[int]) -> dict[int, dict[str, int]]:
    known: dict[int, dict[str, int]] = defaultdict(dict)
    for number, digest, variant in _digests(thread.id, min(numbers), max(numbers), inherited=_inherited(thread)):
        known[number][digest] = variant
    return known


@prepared
def _digests(
    thread_id: UUID, first: int, last: int, *, inherited: _Inherited
) -> QuerySet[QuotedPiece, tuple[int, str, int]]:
    rows = QuotedPiece.objects.filter(exchange__in=_between(thread_id, first, last, inherited))
    return rows.values_list("exchange__number", "content", "variant")


@prepared
def _locked(thread_id: UUID, first: int, last: int, *, inherited: _Inherited) -> QuerySet[ExchangeRow, tuple[int, int]]:
    return _between(thread_id, first, last, inherited).select_for_update().order_by("id").values_list("number", "id")


def _between(thread_id: UUID, first: int, last: int, inherited: _Inherited) -> QuerySet[ExchangeRow]:
    return ExchangeRow.objects.filter(_lineage(thread_id, inherited), number__gte=first, number__lte=last)


def _inherited(thread: Thread) -> _Inherited:
    return tuple((other, before) for other, before in thread.inherits)


def _lineage(thread_id: UUID, inherited: _Inherited) -> Q:
    lineage = Q(thread=thread_id)
    for other, before in inherited:
        lineage |= Q(thread=other, number__lt=before)
    return lineage
