"""Every table's rows, read and written exactly as they are: no signal fires and no timestamp is renewed."""

from collections.abc import Iterable, Iterator
from itertools import islice

from django.apps import apps
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection
from django.db.models import Model

from swarmstudio.backup.archive import Batch

# Few, because one row can hold megabytes.
_BATCH_ROWS = 100


def read_all() -> Iterator[Batch]:
    for model in _models(apps):
        columns = [field.attname for field in model._meta.concrete_fields]
        rows = model._base_manager.order_by("pk").values_list(*columns).iterator(_BATCH_ROWS)
        while some := [list(row) for row in islice(rows, _BATCH_ROWS)]:
            yield Batch(model=model._meta.label_lower, columns=columns, rows=some)


def replace_all(registry: Apps, batches: Iterable[Batch]) -> None:
    """The caller holds a transaction, in which foreign keys are checked only at the end."""
    models = {model._meta.label_lower: model for model in _models(registry)}
    with connection.cursor() as cursor:
        for model in models.values():
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        for batch in batches:
            _insert(models[batch.model], batch)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
    connection.check_constraints()


def _models(registry: Apps) -> list[type[Model]]:
    every = registry.get_models(include_auto_created=True)
    return [each for each in every if each._meta.managed and not each._meta.proxy]


def _insert(model: type[Model], batch: Batch) -> None:
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields, quote = [by_name[name] for name in batch.columns], connection.ops.quote_name
    names, places = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
    rows = [
        [field.get_db_prep_save(field.to_python(value), connection) for field, value in zip(fields, row, strict=True)]
        for row in batch.rows
    ]
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({places})", rows)
