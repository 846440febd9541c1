"""Finding runs by any part of their task, output or closing message, in any script.

An index only narrows the search: each word is still looked for in the text, so both databases give the same runs.
"""

import re
from itertools import count
from typing import Protocol
from uuid import UUID

from django.db import connection, transaction
from django.db.models import QuerySet

from runs.history import search_postgres, search_sqlite
from runs.models import RunQuerySet, Tag
from swarmstudio.database.text_search import terms
from swarmstudio.database.vendors import vendor

_RUN_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class RunIndex(Protocol):
    """What `search_sqlite` and `search_postgres` each have."""

    INDEX: list[str]

    def containing(self, runs: RunQuerySet, words: list[str]) -> RunQuerySet: ...

    def tagged(self, runs: RunQuerySet, tags: QuerySet[Tag]) -> RunQuerySet: ...

    def is_in_step(self) -> bool: ...

    def merge_some(self, is_first: bool) -> bool: ...


def index() -> RunIndex:
    if connection.vendor == "postgresql":
        return search_postgres
    return search_sqlite


def matching(runs: RunQuerySet, text: str) -> RunQuerySet:
    """The runs that hold every word and quoted phrase, in any letter case; or the run whose id or address it is."""
    words = terms(text)
    if len(words) == 1 and (found := _RUN_ID.search(text)):
        by_id = runs.filter(id=UUID(found[0]))
        if by_id.exists():
            return by_id
    if not words:
        return runs
    return index().containing(runs, words)


@transaction.atomic
def build_index(**_: object) -> None:
    """Runs after every migration, because on SQLite changing a table drops its triggers and renumbers its rows."""
    with connection.cursor() as cursor:
        for statement in index().INDEX:
            cursor.execute(statement)


def repair_index() -> None:
    if not index().is_in_step():
        build_index()


def compact_index() -> None:
    """Takes deleted runs' text out of the index. Each step is a transaction, so runs go on between them."""
    for step in count():
        with transaction.atomic():
            if not index().merge_some(is_first=step == 0):
                vendor().give_back_space()
                return
