from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("designer", "0005_observed_teams"),
        ("runs", "0008_observed_runs"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("guest__gt", "")), fields=["guest", "team", "created"], name="thread_by_guest"
            ),
        ),
    ]
