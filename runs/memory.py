"""What agents remember. The rows are the truth, so whatever a person deletes is gone from every later run."""

from collections.abc import Mapping

from django.db.models import Q
from django.utils import timezone

from runs.models import Memory, Run
from swarmstudio.engine.events import MemoryScope

Memories = dict[MemoryScope, dict[str, str]]


def recall(run: Run) -> Memories:
    """What the run's thread and its owner have remembered with this team."""
    rows = Memory.objects.filter(
        Q(thread=None) | Q(thread_id=run.thread_id), owner_id=run.owner_id, team_id=run.team_id
    )
    if _keeps_to_its_thread(run):
        rows = rows.exclude(thread=None)
    found: Memories = {}
    for thread, key, value in rows.order_by("id").values_list("thread", "key", "value"):
        found.setdefault("thread" if thread else "user", {})[key] = value
    return found


def keep(run: Run, scope: MemoryScope, facts: Mapping[str, str]) -> None:
    thread = run.thread_id if scope == "thread" or _keeps_to_its_thread(run) else None
    place = {"owner_id": run.owner_id, "team_id": run.team_id, "thread_id": thread}
    for key, value in facts.items():
        if not Memory.objects.filter(**place, key=key).update(value=value, updated=timezone.now()):
            Memory.objects.create(**place, key=key, value=value)


def for_fork(source: Run, fork: Run, then: Memories) -> Memories:
    """The memory as it stood at the fork, less what has been deleted since. A user's own goes to no one else."""
    now = recall(source)
    copied: Memories = {
        scope: {key: value for key, value in facts.items() if key in now.get(scope, {})}
        for scope, facts in then.items()
    }
    if fork.owner_id != source.owner_id:
        copied["user"] = recall(fork).get("user", {})
    return copied


def _keeps_to_its_thread(run: Run) -> bool:
    """An eval's made-up conversations must neither see nor change what is remembered about the real user."""
    return run.source == "eval"
