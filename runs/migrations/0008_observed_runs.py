from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0007_kinds_of_files"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="reading",
            field=models.PositiveIntegerField(
                help_text="Of an observed run: how often its log was written.", null=True
            ),
        ),
    ]
