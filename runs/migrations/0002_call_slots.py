import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0001_initial")]

    operations = [
        migrations.RenameModel("Place", "CallSlot"),
        migrations.RenameField("callslot", "connection", "pool"),
        migrations.AlterField(
            "callslot",
            "pool",
            models.TextField(help_text="What is limited: a connection's calls, or a user's spending."),
        ),
        migrations.AlterField(
            "callslot",
            "lease",
            models.ForeignKey(
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="slots",
                to="runs.lease",
            ),
        ),
        migrations.AddField(
            "callslot", "weight", models.FloatField(default=1, help_text="One call, or its estimated cost.")
        ),
        migrations.AddField("callslot", "user_id", models.BigIntegerField(default=0)),
        migrations.AddField(
            "callslot", "round", models.BigIntegerField(default=0, help_text="Each user gets one slot in a round.")
        ),
        migrations.AlterField(
            "lease",
            "epoch",
            models.PositiveIntegerField(default=0, help_text="Goes up whenever the lease changes hands."),
        ),
    ]
