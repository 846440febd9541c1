from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("connections", "0003_extras_and_cache_writes")]

    operations = [
        migrations.CreateModel(
            name="DeletedConnection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=40, unique=True)),
            ],
        ),
    ]
