"""Queries whose SQL is written once. The ORM takes several times longer to write a query than a database to run it."""

from collections.abc import Callable, Sequence
from copy import copy
from datetime import datetime
from functools import lru_cache, wraps
from inspect import signature
from typing import Any, ParamSpec, TypeVar, get_args
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Expression, QuerySet

P = ParamSpec("P")
Row = TypeVar("Row")

_FIELDS: dict[type, models.Field[Any, Any]] = {
    int: models.BigIntegerField(),
    str: models.TextField(),
    UUID: models.UUIDField(),
    datetime: models.DateTimeField(),
}


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Turns a function that builds a queryset into one that gives its rows. For queries that every run makes.

    `build` is called once, with placeholders for its positional arguments, so it may only pass those on to lookups.
    Each is annotated as `int`, `str`, `UUID` or `datetime`, or a collection of one of them. Keyword-only arguments come
    as they are, and each choice of them is compiled apart. A `None`, or a collection of other than one value, changes
    the SQL, so then the queryset is built in the usual way.
    """
    kinds = [each.annotation for each in signature(build).parameters.values() if each.kind is not each.KEYWORD_ONLY]
    is_many = [kind not in _FIELDS for kind in kinds]
    fields = [_FIELDS[get_args(kind)[0] if many else kind] for kind, many in zip(kinds, is_many, strict=True)]
    untyped: Callable[..., QuerySet[Any, Row]] = build

    @lru_cache(maxsize=16)
    def compiled(**choices: object) -> _Compiled:
        return _Compiled(untyped(*(_Placeholder(place, field) for place, field in enumerate(fields)), **choices))

    @wraps(build)
    def rows(*arguments: Any, **choices: Any) -> list[Row]:
        values = [_only(given) if many else given for given, many in zip(arguments, is_many, strict=True)]
        return list(untyped(*arguments, **choices)) if None in values else compiled(**choices).rows(values)

    return rows


def first(rows: Sequence[Row]) -> Row | None:
    return rows[0] if rows else None


def _only(values: Sequence[object]) -> object:
    return next(iter(values)) if len(values) == 1 else None


class _Placeholder(Expression):
    def __init__(self, place: int, field: models.Field[Any, Any]) -> None:
        super().__init__(field)
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Compiled:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self._queryset = queryset
        self._compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._parameters = self._compiler.as_sql()

    def rows(self, values: Sequence[object]) -> list[Any]:
        """Django still runs the query and makes its rows, on this thread's connection."""
        connection = connections[DEFAULT_DB_ALIAS]
        parameters = [
            each.output_field.get_db_prep_value(values[each.place], connection)
            if isinstance(each, _Placeholder)
            else each
            for each in self._parameters
        ]
        compiler: Any = copy(self._compiler)
        compiler.connection, compiler.as_sql = connection, lambda: (self._sql, parameters)
        queryset: Any = self._queryset.all()
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)
