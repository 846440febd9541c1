"""Inserting or updating many rows in plain SQL. With the ORM, writing the statement was half the cost of a trace."""

from collections.abc import Sequence

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Model

_AS_THEY_ARE = {str, int, float, bool, type(None)}


def upsert(rows: Sequence[Model], changing: Sequence[str] = ()) -> None:
    """A few dozen rows at most, which have their ids. Of one that is stored already, only the `changing` fields."""
    if not rows:
        return
    connection, table = connections[DEFAULT_DB_ALIAS], rows[0]._meta
    # An expression stands for the database's own default.
    fields = [field for field in table.concrete_fields if not isinstance(getattr(rows[0], field.attname), Expression)]
    values = [
        value
        if type(value := getattr(row, field.attname)) in _AS_THEY_ARE
        else field.get_db_prep_save(value, connection)
        for row in rows
        for field in fields
    ]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    places = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(rows))
    changes = ", ".join(f'"{field.column}" = excluded."{field.column}"' for field in fields if field.name in changing)
    otherwise = f"UPDATE SET {changes}" if changes else "NOTHING"
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table.db_table} ({columns}) VALUES {places} ON CONFLICT (id) DO {otherwise}", values
        )
