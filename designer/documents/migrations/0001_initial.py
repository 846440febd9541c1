import uuid

import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

_ADD = "INSERT INTO passage_terms(rowid, terms) VALUES (new.id, new.terms)"
_REMOVE = "INSERT INTO passage_terms(passage_terms, rowid, terms) VALUES ('delete', old.id, old.terms)"
# The database keeps these up from the table's rows, so restoring a backup fills them too.
_WORD_INDEX = {
    "sqlite": [
        "CREATE VIRTUAL TABLE passage_terms USING fts5(terms, content='', detail=none, columnsize=0, tokenize=ascii)",
        f"CREATE TRIGGER passage_added AFTER INSERT ON documents_passage BEGIN {_ADD}; END",
        f"CREATE TRIGGER passage_removed AFTER DELETE ON documents_passage BEGIN {_REMOVE}; END",
    ],
    "postgresql": [
        "CREATE INDEX passage_terms ON documents_passage USING gin (array_to_tsvector(string_to_array(terms, ' '))) "
        "WITH (gin_pending_list_limit = 256)"
    ],
}


def add_word_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in _WORD_INDEX[editor.connection.vendor]:
        editor.execute(statement)


def drop_word_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "sqlite":
        for name in ("TRIGGER passage_added", "TRIGGER passage_removed", "TABLE passage_terms"):
            editor.execute(f"DROP {name}")


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("content", "0001_initial"),
        ("designer", "0003_slugs"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Term",
            fields=[
                ("key", models.BigIntegerField(primary_key=True, serialize=False)),
                ("passages", models.IntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("encoder_problem", models.TextField(blank=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="collections",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["name", "created"],
            },
        ),
        migrations.CreateModel(
            name="StoredDocument",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=400)),
                ("size", models.PositiveIntegerField()),
                ("text_size", models.PositiveIntegerField(default=0)),
                ("added", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "status",
                    models.CharField(
                        choices=[("indexing", "Indexing"), ("ready", "Ready"), ("failed", "Failed")],
                        default="indexing",
                        max_length=10,
                    ),
                ),
                ("problem", models.TextField(blank=True, help_text="Why it failed, or what was left out of it.")),
                (
                    "encoder",
                    models.CharField(
                        blank=True, help_text="The one that has encoded all of its passages.", max_length=16
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="documents", to="documents.collection"
                    ),
                ),
                (
                    "content",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="content.content"
                    ),
                ),
            ],
            options={
                "ordering": ["name", "added"],
            },
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("label", models.CharField(db_index=True, help_text="What an answer cites it by.", max_length=8)),
                ("page", models.PositiveIntegerField(blank=True, null=True)),
                ("heading", models.TextField(blank=True)),
                ("text", models.TextField()),
                ("terms", models.TextField(help_text="The keys of its words, with spaces between.")),
                (
                    "document",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="passages",
                        to="documents.storeddocument",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TeamCollection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uses", to="documents.collection"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="designer.team"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="VectorBlock",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("encoder", models.CharField(max_length=16)),
                ("last_number", models.PositiveIntegerField()),
                ("passage_ids", models.JSONField()),
                ("vectors", models.BinaryField(help_text="A row of little-endian 16-bit floats for each passage.")),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="blocks",
                        to="documents.storeddocument",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CollectionShare",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("can_edit", models.BooleanField(default=False)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="shares", to="documents.collection"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("collection", "user"), name="one_collection_share_per_user")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="storeddocument",
            index=models.Index(fields=["collection", "name"], name="document_by_name"),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=models.UniqueConstraint(fields=("document", "number"), name="one_passage_per_number"),
        ),
        migrations.AddConstraint(
            model_name="teamcollection",
            constraint=models.UniqueConstraint(fields=("team", "collection"), name="attached_once"),
        ),
        migrations.AddConstraint(
            model_name="vectorblock",
            constraint=models.UniqueConstraint(fields=("document", "encoder", "last_number"), name="encoded_once"),
        ),
        migrations.RunPython(add_word_index, drop_word_index, hints={"first_tables": True}),
    ]
