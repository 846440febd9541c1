from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0006_files")]

    operations = [
        migrations.AddField(
            model_name="storedfile",
            name="returned",
            field=models.BooleanField(default=False, help_text="An HTTP or MCP tool returned it, so no guest gets it."),
        ),
        migrations.AddField(
            model_name="storedfile",
            name="of_cases",
            field=models.BooleanField(default=False, help_text="It has no run, and is kept for its team's eval cases."),
        ),
    ]
