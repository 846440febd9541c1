"""Making a new database's tables straight from the models.

Going through every migration takes seconds and leaves the process larger, since SQLite changes a column by making its
table again. A test holds the two ways to the same schema.
"""

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations import RunPython
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder


def make() -> None:
    """A migration that makes what no model describes marks that step with `hints={"first_tables": True}`."""
    migrations, recorder = MigrationLoader(None).disk_migrations, MigrationRecorder(connection)
    with connection.schema_editor() as editor:
        editor.create_model(recorder.Migration)
        for model in apps.get_models():
            if model._meta.managed and not model._meta.proxy:
                editor.create_model(model)
        for key, migration in sorted(migrations.items()):
            for step in migration.operations:
                if isinstance(step, RunPython) and step.hints.get("first_tables"):
                    step.code(apps, editor)  # type: ignore[arg-type]
            recorder.record_applied(*key)
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
