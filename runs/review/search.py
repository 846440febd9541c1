"""Finding runs by any part of their task, output or closing message, in any script, through a trigram index.

The index only narrows the search: each word is still looked for in the text, so both databases give the same runs.
"""

import re
from collections.abc import Iterator
from uuid import UUID

from django.db import connection, transaction
from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL

from runs.models import Run, RunQuerySet
from runs.review import planning

_COLUMNS = ("task", "output", "message")
_RUN_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)

_POSTGRES_INDEX = [
    "CREATE EXTENSION IF NOT EXISTS pg_trgm",
    "CREATE INDEX IF NOT EXISTS run_by_text ON runs_run USING gin "
    "(UPPER(task) gin_trgm_ops, UPPER(output) gin_trgm_ops, UPPER(message) gin_trgm_ops)",
]

# On SQLite a run enters the index when it ends, so that a handoff costs no indexing.
# The spaces at the end let every character start a trigram.
_TEXT = "{0}.task || ' ' || {0}.output || ' ' || {0}.message || '  '"
_ADD = "INSERT INTO run_text(rowid, text) SELECT {0}.rowid, " + _TEXT
_REMOVE = _ADD.replace("(rowid, text) SELECT", "(run_text, rowid, text) SELECT 'delete',")
_ADD_NEW = f"{_ADD.format('new')} WHERE new.ended IS NOT NULL"
_REMOVE_OLD = f"{_REMOVE.format('old')} WHERE old.ended IS NOT NULL"
_SQLITE_TRIGGERS = {
    "run_text_insert": f"AFTER INSERT ON runs_run BEGIN {_ADD_NEW}; END",
    "run_text_delete": f"AFTER DELETE ON runs_run BEGIN {_REMOVE_OLD}; END",
    "run_text_update": f"AFTER UPDATE OF ended, task, output, message ON runs_run BEGIN {_REMOVE_OLD}; {_ADD_NEW}; END",
}
_SQLITE_INDEX = [
    *(f"DROP TRIGGER IF EXISTS {name}" for name in _SQLITE_TRIGGERS),
    "DROP TABLE IF EXISTS run_trigrams",
    "DROP TABLE IF EXISTS run_text",
    "CREATE VIRTUAL TABLE run_text USING fts5(text, content='', detail=none, tokenize=trigram)",
    "CREATE VIRTUAL TABLE run_trigrams USING fts5vocab(run_text, instance)",
    f"{_ADD.format('runs_run')} FROM runs_run WHERE ended IS NOT NULL",
    *(f"CREATE TRIGGER {name} {body}" for name, body in _SQLITE_TRIGGERS.items()),
]
# The plus makes SQLite walk runs in the list's order and stop at a full page, and not fetch and sort every match.
_AMONG = "+runs_run.rowid IN ({} UNION ALL SELECT rowid FROM runs_run WHERE status IN ('queued', 'running', 'waiting'))"
_WITH_TRIGRAMS = "SELECT rowid FROM run_text WHERE run_text MATCH %s"
_WITH_PREFIX = "SELECT doc FROM run_trigrams WHERE term >= %s AND term < %s"
_COMMON = 20_000
_SQLITE_IN_STEP = (
    "SELECT (SELECT max(id) FROM run_text_docsize) IS "
    "(SELECT rowid FROM runs_run WHERE ended IS NOT NULL ORDER BY rowid DESC LIMIT 1)"
)


def matching(runs: RunQuerySet, text: str) -> RunQuerySet:
    """The runs that hold every word of the text, in any letter case; or the run whose id or address it is."""
    words = text.split()
    if len(words) == 1 and (found := _RUN_ID.search(text)):
        by_id = runs.filter(id=UUID(found[0]))
        if by_id.exists():
            return by_id
    holds_all = Q(*map(_holds, words))
    if connection.vendor == "sqlite":
        runs = runs.filter(*(RawSQL(_AMONG.format(sql), values, BooleanField()) for sql, values in _lookups(words)))
    elif any(len(word) >= 3 for word in words):
        return runs.filter(planning.quickest(holds_all, Run.objects.filter(holds_all).values("pk")))
    return runs.filter(holds_all)


def _lookups(words: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Queries of the index, each of which finds every run that holds the words, and perhaps more."""
    trigrams = sorted({word[start : start + 3] for word in words for start in range(len(word) - 2)})
    if trigrams:
        yield _WITH_TRIGRAMS, [" ".join('"' + trigram.replace('"', '""') + '"' for trigram in trigrams)]
    # Most Chinese words are shorter than a trigram. Where one is common, reading the newest runs is quicker.
    for word in [word.lower() for word in words if len(word) < 3 and not _has_case_beyond_ascii(word)][:3]:
        bounds = [word, word + "\U0010ffff"]
        with connection.cursor() as cursor:
            cursor.execute(f"{_WITH_PREFIX} LIMIT 1 OFFSET {_COMMON}", bounds)
            is_rare = cursor.fetchone() is None
        if is_rare:
            yield _WITH_PREFIX, bounds


def _has_case_beyond_ascii(word: str) -> bool:
    return any(not character.isascii() and character.lower() != character.upper() for character in word)


def _holds(word: str) -> Q:
    # SQLite's LIKE knows the letter case of ASCII only.
    if connection.vendor == "sqlite" and _has_case_beyond_ascii(word):
        return Q(*((f"{column}__iregex", re.escape(word)) for column in _COLUMNS), _connector=Q.OR)
    return Q(*((f"{column}__icontains", word) for column in _COLUMNS), _connector=Q.OR)


@transaction.atomic
def build_index(**_: object) -> None:
    """Runs after every migration, because on SQLite changing a table drops its triggers and renumbers its rows."""
    with connection.cursor() as cursor:
        for statement in _SQLITE_INDEX if connection.vendor == "sqlite" else _POSTGRES_INDEX:
            cursor.execute(statement)


def mend_index() -> None:
    """Restoring SQLite from a text dump also renumbers rows, which shows in the last run's number."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        cursor.execute(_SQLITE_IN_STEP)
        (in_step,) = cursor.fetchone()
    if not in_step:
        build_index()
