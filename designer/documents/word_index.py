"""Which passages hold a term: FTS5 on SQLite, and a text search index on PostgreSQL. The first migration makes both."""

from collections import Counter
from collections.abc import Collection, Sequence

from django.db import connection, transaction

from designer.documents.models import Passage, Term

_FTS5 = "SELECT rowid FROM passage_terms WHERE passage_terms MATCH %s LIMIT %s"
_TSVECTOR = (
    "SELECT id FROM documents_passage WHERE array_to_tsvector(string_to_array(terms, ' ')) @@ %s::tsquery LIMIT %s"
)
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
    counts = Counter(key for passage in passages for key in set(passage.terms.split()))
    changes = sorted((int(key, 16), sign * count) for key, count in counts.items())  # in one order, so no deadlock
    with connection.cursor() as cursor:
        for start in range(0, len(changes), _COUNTS_AT_ONCE):
            some = changes[start : start + _COUNTS_AT_ONCE]
            cursor.execute(_COUNT.format(", ".join(f"({key:d}, {change:d})" for key, change in some)))
            if sign < 0:
                Term.objects.filter(key__in=[key for key, _ in some], passages__lte=0).delete()


def counts(keys: Collection[str]) -> dict[str, int]:
    """Only for the keys that some passage holds."""
    by_number = {int(key, 16): key for key in keys}
    return {by_number[key]: count for key, count in Term.objects.filter(key__in=by_number).values_list()}


def holding(groups: Sequence[Sequence[str]], limit: int) -> list[list[int]]:
    """For each group of keys, the ids of passages that hold all of them."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            return [[id for (id,) in cursor.execute(_FTS5, [" ".join(group), limit]).fetchall()] for group in groups]
        with transaction.atomic():
            # With a LIMIT the planner may hope to be done sooner by reading every collection's passages.
            cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
            query = f"SELECT ARRAY({_TSVECTOR})"
            return [cursor.execute(query, [" & ".join(group), limit]).fetchone()[0] for group in groups]
