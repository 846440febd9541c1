"""A new SQLite database is made from the models, and must be what the migrations would have made."""

import re
import sqlite3
from contextlib import closing

import pytest
from django.db import connection

pytestmark = pytest.mark.skipif("connection.vendor != 'sqlite'", reason="PostgreSQL is made by its migrations")


def described(path):
    """All but the order of columns, and the names of indexes that Django made up."""
    with closing(sqlite3.connect(path)) as database:

        def rows(sql):
            return sorted(database.execute(sql), key=repr)

        found = {"migrations": rows("SELECT app, name FROM django_migrations")}
        found["permissions"] = rows("SELECT codename FROM auth_permission")
        found["triggers"] = rows("SELECT sql FROM sqlite_master WHERE type = 'trigger' OR sql LIKE 'CREATE VIRTUAL%'")
        for table, sql in rows("SELECT name, sql FROM sqlite_master WHERE type = 'table'"):
            indexes = rows(f"SELECT sql FROM sqlite_master WHERE type = 'index' AND tbl_name = '{table}' AND sql > ''")
            found[table] = (
                sorted(re.sub(r"\s+", " ", part).strip("() ") for part in sql.partition("(")[2].split(",")),
                sorted(re.sub(r'"\w+_[0-9a-f]{8}(_uniq)?"', "", index) for (index,) in indexes),
            )
        return found


def test_a_new_database_is_what_the_migrations_make(make_studio):
    studio = make_studio({"DATABASE_URL": ""}, fresh=True, start=False)
    studio.token("owner")
    assert described(studio.folder / "data" / "studio.sqlite3") == described(connection.settings_dict["NAME"])
