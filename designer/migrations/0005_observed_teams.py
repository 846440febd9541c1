from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("designer", "0004_replaced_version"),
    ]

    operations = [
        migrations.AddField(
            model_name="team",
            name="observed",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
