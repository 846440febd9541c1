"""Which passages hold a term: FTS5 on SQLite, and a text search index on PostgreSQL. The first migration makes both.

Neither can say quickly how common a term is, so `Term` counts them in a sample of the passages. Counting in all of them
would cost several times as much as the index itself.
"""

import json
import zlib
from collections import Counter
from collections.abc import Collection, Sequence

from django.db import connection, transaction

from designer.documents.models import Passage, Term

ONE_IN = 16  # passages is in the sample

_FTS5 = "SELECT json_group_array(id) FROM (SELECT rowid AS id FROM passage_terms WHERE passage_terms MATCH %s LIMIT %s)"
_TSVECTOR = (
    "SELECT array_to_json(ARRAY(SELECT id FROM documents_passage "
    "WHERE array_to_tsvector(string_to_array(terms, ' ')) @@ query LIMIT %s))::text "
    "FROM unnest(%s::text[]::tsquery[]) WITH ORDINALITY AS queries (query, place) ORDER BY place"
)
# With a LIMIT the planner may hope to be done sooner by reading every collection's passages. And once the matches
# outgrow work_mem, it keeps only their pages, and parses the terms of every passage on them again.
_BY_THE_INDEX = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL work_mem = '32MB'"
_COUNT = (
    "INSERT INTO documents_term (key, passages) VALUES {} "
    "ON CONFLICT (key) DO UPDATE SET passages = documents_term.passages + excluded.passages"
)
_COUNTS_AT_ONCE = 400


def add(passages: Sequence[Passage]) -> None:
    """In a transaction, as is `remove`."""
    Passage.objects.bulk_create(passages)
    _count(passages, 1)


def remove(passages: Sequence[Passage]) -> None:
    Passage.objects.filter(id__in=[passage.id for passage in passages]).delete()
    _count(passages, -1)


def _count(passages: Sequence[Passage], sign: int) -> None:
    counts: Counter[str] = Counter()
    for passage in passages:
        every_passage, _, rest = passage.terms.partition(" ")
        counts[every_passage] += 1
        if zlib.crc32(f"{passage.number} {passage.text}".encode()) % ONE_IN == 0:
            counts.update(dict.fromkeys(rest.split(), ONE_IN))
    changes = sorted((int(key, 16), sign * count) for key, count in counts.items())  # in one order, so no deadlock
    with connection.cursor() as cursor:
        for start in range(0, len(changes), _COUNTS_AT_ONCE):
            some = changes[start : start + _COUNTS_AT_ONCE]
            cursor.execute(_COUNT.format(", ".join(f"({key:d}, {change:d})" for key, change in some)))
            if sign < 0:
                Term.objects.filter(key__in=[key for key, _ in some], passages__lte=0).delete()


def estimates(keys: Collection[str]) -> dict[str, int]:
    """About how many passages hold each key, which for a rare one may be 0. That of `EVERY_PASSAGE` is exact."""
    by_number = {int(key, 16): key for key in keys}
    counted = {by_number[key]: count for key, count in Term.objects.filter(key__in=by_number).values_list()}
    return dict.fromkeys(keys, 0) | counted


def passages_with(groups: Sequence[Sequence[str]], limit: int) -> list[list[int]]:
    """For each group of keys, the ids of passages that hold all of them."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            rows = [cursor.execute(_FTS5, [" ".join(group), limit]).fetchone() for group in groups]
        else:
            with transaction.atomic():
                cursor.execute(_BY_THE_INDEX)
                rows = cursor.execute(_TSVECTOR, [limit, [" & ".join(group) for group in groups]]).fetchall()
    return [json.loads(ids) for (ids,) in rows]
