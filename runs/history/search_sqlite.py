"""SQLite's index of runs' text: an FTS5 table of trigrams, which triggers keep up."""

from collections.abc import Iterator

from django.db import connection
from django.db.models import BooleanField, Exists, OuterRef, QuerySet
from django.db.models.expressions import RawSQL

from runs.models import RunQuerySet, Tag
from swarmstudio.database.text_search import has_case_beyond_ascii, holds

# A run enters the index when it ends, so that a handoff costs no indexing.
# The spaces at the end let every character start a trigram.
_TEXT = "{0}.task || ' ' || {0}.output || ' ' || {0}.message || '  '"
_ADD = "INSERT INTO run_text(rowid, text) SELECT {0}.rowid, " + _TEXT
_REMOVE = _ADD.replace("(rowid, text) SELECT", "(run_text, rowid, text) SELECT 'delete',")
_ADD_NEW = f"{_ADD.format('new')} WHERE new.ended IS NOT NULL"
_REMOVE_OLD = f"{_REMOVE.format('old')} WHERE old.ended IS NOT NULL"
_TRIGGERS = {
    "run_text_insert": f"AFTER INSERT ON runs_run BEGIN {_ADD_NEW}; END",
    "run_text_delete": f"AFTER DELETE ON runs_run BEGIN {_REMOVE_OLD}; END",
    "run_text_update": f"AFTER UPDATE OF ended, task, output, message ON runs_run BEGIN {_REMOVE_OLD}; {_ADD_NEW}; END",
}
INDEX = [
    *(f"DROP TRIGGER IF EXISTS {name}" for name in _TRIGGERS),
    "DROP TABLE IF EXISTS run_trigrams",
    "DROP TABLE IF EXISTS run_text",
    "CREATE VIRTUAL TABLE run_text USING fts5(text, content='', detail=none, tokenize=trigram)",
    "CREATE VIRTUAL TABLE run_trigrams USING fts5vocab(run_text, instance)",
    f"{_ADD.format('runs_run')} FROM runs_run WHERE ended IS NOT NULL",
    *(f"CREATE TRIGGER {name} {body}" for name, body in _TRIGGERS.items()),
]
# The plus makes SQLite walk runs in the list's order and stop at a full page, and not fetch and sort every match.
_AMONG = "+runs_run.rowid IN ({} UNION ALL SELECT rowid FROM runs_run WHERE status IN ('queued', 'running', 'waiting'))"
_WITH_TRIGRAMS = "SELECT rowid FROM run_text WHERE run_text MATCH %s"
_WITH_PREFIX = "SELECT doc FROM run_trigrams WHERE term >= %s AND term < %s"
_COMMON = 20_000
_FEW_TAGS = 5000
MERGE_PAGES = 200
_IN_STEP = (
    "SELECT (SELECT max(id) FROM run_text_docsize) IS "
    "(SELECT rowid FROM runs_run WHERE ended IS NOT NULL ORDER BY rowid DESC LIMIT 1)"
)


def containing(runs: RunQuerySet, words: list[str]) -> RunQuerySet:
    among = [RawSQL(_AMONG.format(sql), values, BooleanField()) for sql, values in _lookups(words)]
    return runs.filter(*among, *(holds(word, "task", "output", "message") for word in words))


def tagged(runs: RunQuerySet, tags: QuerySet[Tag]) -> RunQuerySet:
    """Fetching every tagged run is best for a rare tag; for a common one, trying the newest runs first is."""
    if tags[_FEW_TAGS:].exists():
        return runs.filter(Exists(tags.filter(run=OuterRef("pk"))))
    return runs.filter(pk__in=tags.values("run"))


def is_in_step() -> bool:
    """Restoring from a text dump renumbers rows, which shows in the last run's number."""
    with connection.cursor() as cursor:
        cursor.execute(_IN_STEP)
        return bool(cursor.fetchone()[0])


def merge_some(is_first: bool) -> bool:
    """One short step of rewriting the index, which a deletion only adds to. False once there is nothing left to do."""
    with connection.cursor() as cursor:
        before = connection.connection.total_changes
        # With a minus, FTS5 sets out to merge the whole index. Without, it goes on where it was.
        pages = -MERGE_PAGES if is_first else MERGE_PAGES
        cursor.execute("INSERT INTO run_text(run_text, rank) VALUES ('merge', %s)", [pages])
        return bool(connection.connection.total_changes - before > 1)


def _lookups(words: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Queries of the index, each of which finds every run that holds the words, and perhaps more."""
    trigrams = sorted({word[start : start + 3] for word in words for start in range(len(word) - 2)})
    if trigrams:
        yield _WITH_TRIGRAMS, [" ".join('"' + trigram.replace('"', '""') + '"' for trigram in trigrams)]
    # Most Chinese words are shorter than a trigram. Where one is common, reading the newest runs is quicker.
    for word in [word.lower() for word in words if len(word) < 3 and not has_case_beyond_ascii(word)][:3]:
        bounds = [word, word + "\U0010ffff"]
        with connection.cursor() as cursor:
            cursor.execute(f"{_WITH_PREFIX} LIMIT 1 OFFSET {_COMMON}", bounds)
            is_rare = cursor.fetchone() is None
        if is_rare:
            yield _WITH_PREFIX, bounds
