from typing import Any

from django.db import migrations


def end_pulls(apps: Any, _: object) -> None:
    unfinished = apps.get_model("connections", "Pull").objects.filter(done=False, problem="")
    unfinished.update(problem="The studio stopped during the download; pull it again to carry on.")


class Migration(migrations.Migration):
    dependencies = [("connections", "0001_initial")]

    operations = [
        migrations.RemoveField("pull", "heard"),
        migrations.RunPython(end_pulls, migrations.RunPython.noop),
    ]
