from datetime import timedelta

import pytest
from django.utils import timezone

from designer.actions import create_team
from runs.models import UNFINISHED, Run, Tag, Thread

DESK = {
    "name": "Desk",
    "model": "dry-run",
    "nodes": {"front": {"prompt": "Greet."}, "back": {"prompt": "Answer."}},
    "edges": [{"from": "front", "to": "back", "when": "Always."}],
}
ASKING = {"name": "Asking", "model": "dry-run", "nodes": {"ask": {"kind": "human", "prompt": "Go on?"}}}


@pytest.fixture
def team(owner):
    return create_team(owner, DESK, publish=True)


@pytest.fixture
def stored(owner, team):
    """Stores a run's row with no log, which is all that the lists read."""

    def store(task="A task", *, days_ago=0, tags=(), **fields):
        when = timezone.now() - timedelta(days=days_ago)
        row = {"owner": owner, "version": team.published, "status": "completed", "reason": "answered", "created": when}
        row |= {"node_history": ["front", "back"], "turns": 2, **fields}
        row.setdefault("ended", None if row["status"] in UNFINISHED else row["created"])
        thread = Thread.objects.create(owner=row["owner"], team=row["version"].team)
        run = Run.objects.create(task=task, title=task[:200], team=thread.team, thread=thread, **row)
        Tag.objects.bulk_create(Tag(run=run, kind=kind, value=value) for kind, value in tags)
        return run

    return store


@pytest.fixture
def as_staff(client, staff):
    client.force_login(staff)
    return client


def listed(client, path, **query):
    return [row.run for row in client.get(path, query).context["rows"]]
