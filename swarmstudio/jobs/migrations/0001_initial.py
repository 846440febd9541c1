from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "epoch",
                    models.PositiveIntegerField(default=0, help_text="Goes up whenever the lease changes hands."),
                ),
                ("worker", models.CharField(blank=True, max_length=32)),
                ("expires", models.DateTimeField(blank=True, null=True)),
                ("kind", models.CharField(max_length=60)),
                ("key", models.CharField(help_text="What it is about, such as a row's id.", max_length=200)),
                ("arguments", models.JSONField(blank=True, default=dict)),
                ("owner", models.CharField(blank=True, help_text="Whose share of a worker it uses.", max_length=60)),
                ("due", models.DateTimeField()),
                (
                    "request",
                    models.UUIDField(
                        help_text="Changes when the job is added again, so that an attempt under way is not it."
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True, help_text="Why the last attempt failed.")),
            ],
            options={
                "indexes": [models.Index(fields=["due"], name="job_by_due")],
                "constraints": [models.UniqueConstraint(fields=("kind", "key"), name="one_job_a_key")],
            },
        ),
    ]
