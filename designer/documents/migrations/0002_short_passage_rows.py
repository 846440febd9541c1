from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def store_texts_apart(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """PostgreSQL visits the row of every passage that its index finds, so short rows mean few pages to read."""
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE documents_passage SET (toast_tuple_target = 128), ALTER terms SET STORAGE EXTERNAL")


class Migration(migrations.Migration):
    dependencies = [("documents", "0001_initial")]

    operations = [migrations.RunPython(store_texts_apart, migrations.RunPython.noop)]
