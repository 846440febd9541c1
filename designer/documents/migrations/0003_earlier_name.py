from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("documents", "0002_short_passage_rows")]

    operations = [
        migrations.AddField(
            model_name="teamcollection",
            name="earlier_name",
            field=models.CharField(
                blank=True,
                help_text="The one that it was attached under, if it has been renamed since.",
                max_length=100,
            ),
        ),
    ]
