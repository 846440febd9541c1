import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("designer", "0005_observed_teams"),
        ("runs", "0008_observed_runs"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Service",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                (
                    "marks",
                    models.JSONField(default=dict, help_text="How many of its runs have left each; see `team_graph`."),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="service", to="designer.team"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trace",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4,
                        editable=False,
                        help_text="Its run's too.",
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("trace_id", models.CharField(max_length=32)),
                ("size", models.BigIntegerField(default=0, help_text="Of its spans, in bytes.")),
                (
                    "is_full",
                    models.BooleanField(default=False, help_text="It reached a limit, and spans were refused."),
                ),
                ("heard", models.DateTimeField(help_text="When a new span last came.")),
                ("arrivals", models.PositiveIntegerField(default=0, help_text="How often that has happened.")),
                ("arrivals_read", models.PositiveIntegerField(default=0, help_text="How many of those its run shows.")),
                ("due", models.DateTimeField(help_text="When a worker is to read it.", null=True)),
                (
                    "reader",
                    models.PositiveIntegerField(db_index=True, default=0, help_text="The version that last read it."),
                ),
                ("digest", models.CharField(blank=True, help_text="Of that reading.", max_length=64)),
                ("marks", models.JSONField(default=list, help_text="Those that its service counts for it.")),
                ("span_ids", models.BinaryField(default=b"", help_text="One after the other.")),
                (
                    "run",
                    models.OneToOneField(
                        help_text="Once it is read.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trace",
                        to="runs.run",
                    ),
                ),
                (
                    "service",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="traces",
                        to="traces.service",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SpanBatch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("data", models.BinaryField(help_text="An OTLP request in protobuf, deflated.")),
                (
                    "trace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="traces.trace"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="service",
            constraint=models.UniqueConstraint(fields=("owner", "name"), name="one_service_a_name"),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(condition=models.Q(("due__isnull", False)), fields=["due"], name="trace_by_due"),
        ),
        migrations.AddConstraint(
            model_name="trace",
            constraint=models.UniqueConstraint(fields=("service", "trace_id"), name="each_trace_once"),
        ),
    ]
