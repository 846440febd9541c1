"""A backup with a row in every table comes back the same from both databases. A new table needs no change here."""

import uuid

from django.apps import apps
from django.db import connection, models
from django.utils import timezone

from swarmstudio.backup.actions import back_up
from swarmstudio.database import prepare
from tests.deployment.test_backup import contents, succeed
from tests.whole.access.world import build

# No model has these, so a backup leaves them out. A restore makes them again from the tables that it has.
MADE_AGAIN = ("django_migrations", "run_text", "run_trigrams", "passage_terms", "passage_vectors")
TEXT = 'é "\\ 上🙂'
VALUES = {
    models.BooleanField: lambda: True,
    models.DateTimeField: timezone.now,
    models.DateField: lambda: timezone.now().date(),
    models.IntegerField: lambda: 7,
    models.FloatField: lambda: 0.1,
    models.UUIDField: uuid.uuid4,
    models.JSONField: lambda: {"b": [TEXT, None], "a": 1.5},
    models.BinaryField: lambda: b"\0\xff\\",
    models.GenericIPAddressField: lambda: "127.0.0.1",
}


def some_row(model):
    """The table's first row. If it has none, one is made up."""
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    rows = model._base_manager
    return rows.first() or rows.create(**{field.name: _value_for(field) for field in fields})


def _value_for(field):
    if field.is_relation:
        return None if field.related_model is field.model else some_row(field.related_model)
    if field.choices:
        return field.choices[0][0]
    return next((make() for kind, make in VALUES.items() if isinstance(field, kind)), TEXT[: field.max_length])


def test_every_table_survives_a_move_to_postgres_and_back(model_server, website, make_studio, postgres_url, tmp_path):
    build(model_server, website)
    prepare.check_key()  # stores its fingerprint, which cannot be made up
    every = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    for model in every:
        some_row(model)
    with (tmp_path / "first").open("wb") as target:
        back_up(target)
    _, first = contents(tmp_path / "first")

    stored = {apps.get_model(batch.model)._meta.db_table for batch in first}
    assert stored == {table for table in connection.introspection.table_names() if not table.startswith(MADE_AGAIN)}
    assert sum(len(batch.rows) for batch in first) == sum(model._base_manager.count() for model in every)

    for source, target, env in [("first", "second", {"DATABASE_URL": postgres_url}), ("second", "third", {})]:
        studio = make_studio(env, fresh=True, start=False)
        succeed(studio, "restore", "--resume", tmp_path / source)
        succeed(studio, "backup", tmp_path / target)
        assert _rows(contents(tmp_path / target)[1]) == _rows(first)


def _rows(batches):
    """The databases sort text keys differently."""
    found = {}
    for batch in batches:
        key = batch.columns.index(apps.get_model(batch.model)._meta.pk.attname)
        found.setdefault(batch.model, {}).update({row[key]: row for row in batch.rows})
    return found
