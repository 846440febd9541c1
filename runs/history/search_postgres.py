"""PostgreSQL's indexes of runs' text: pg_trgm's, and one of our own for words too short to hold a trigram."""

from django.db.models import BooleanField, Exists, Func, OuterRef, Q, QuerySet, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Upper
from django.db.models.lookups import Contains

from runs.history import query_plans
from runs.models import Run, RunQuerySet, Tag

# The empty word marks a run that every search must read: one that is still changing, or too long to index quickly.
_SHORT_WORDS = (
    "(CASE WHEN ended IS NULL OR octet_length(task) + octet_length(output) > 100000 THEN ARRAY[''] "
    "ELSE short_words(string_to_array(UPPER(task || ' ' || output || ' ' || message), NULL)) END)"
)

# Each function states its cost, or the planner would call it for run after run in place of reading the index.
INDEX = [
    "CREATE EXTENSION IF NOT EXISTS pg_trgm",
    "CREATE OR REPLACE FUNCTION capitals(text) RETURNS text IMMUTABLE COST 1000 LANGUAGE plpgsql AS $$ "
    "BEGIN RETURN UPPER($1); END $$",
    "CREATE INDEX IF NOT EXISTS run_by_text ON runs_run USING gin "
    "(capitals(task) gin_trgm_ops, capitals(output) gin_trgm_ops, capitals(message) gin_trgm_ops)",
    "CREATE OR REPLACE FUNCTION short_words(letters text[]) RETURNS text[] IMMUTABLE COST 100000 LANGUAGE sql AS $$ "
    "SELECT ARRAY(SELECT unnest(letters) UNION SELECT unnest(letters) || unnest(letters[2:] || ARRAY[' '])) $$",
    f"CREATE INDEX IF NOT EXISTS run_by_short_words ON runs_run USING gin ({_SHORT_WORDS})",
]


def containing(runs: RunQuerySet, words: list[str]) -> RunQuerySet:
    holds_all = Q(*map(_holds, words))
    found = Run.objects.filter(holds_all)
    if all(len(word) < 3 for word in words):
        # A letter's capital may be two, as that of ß is.
        indexed = f"{_SHORT_WORDS} && ARRAY[left(UPPER(%s), 2), '']"
        found = found.filter(*(RawSQL(indexed, [word], BooleanField()) for word in words))
    return runs.filter(query_plans.quickest(holds_all, found.values("pk")))


def tagged(runs: RunQuerySet, tags: QuerySet[Tag]) -> RunQuerySet:
    return runs.filter(query_plans.quickest(Q(Exists(tags.filter(run=OuterRef("pk")))), tags.values("run")))


def is_in_step() -> bool:
    """PostgreSQL keeps its own indexes up to date."""
    return True


def merge_some(is_first: bool) -> bool:
    """Autovacuum takes deleted runs out of them."""
    return False


def _holds(word: str) -> Q:
    columns = (Func(column, function="capitals") for column in ("task", "output", "message"))
    return Q(*(Contains(column, Upper(Value(word))) for column in columns), _connector=Q.OR)
