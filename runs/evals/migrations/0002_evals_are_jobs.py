from typing import Any
from uuid import uuid4

from django.db import migrations


def add_jobs(apps: Any, _: object) -> None:
    jobs = apps.get_model("jobs", "Job").objects
    for unfinished in apps.get_model("evals", "Eval").objects.filter(ended=None):
        fields = {"owner": str(unfinished.owner_id), "due": unfinished.created, "request": uuid4()}
        jobs.get_or_create(kind="evals.run", key=str(unfinished.id), defaults=fields)


class Migration(migrations.Migration):
    dependencies = [("evals", "0001_initial"), ("jobs", "0001_initial")]

    operations = [
        migrations.RemoveField("eval", "held_until"),
        migrations.RemoveField("trial", "judged_until"),
        migrations.RunPython(add_jobs, migrations.RunPython.noop),
    ]
