"""What agents remember. The rows are the truth, so whatever a person deletes is gone from every later run."""

from collections.abc import Mapping
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from runs.models import Memory, MemoryValue, Run
from swarmstudio.engine.events import DELETED, MemoryScope

Memories = dict[MemoryScope, dict[str, str]]


def run_for_memory(run_id: UUID) -> Run:
    """With what says whose memory it uses. It is read afresh: a run from the terminal may get a new owner."""
    return Run.objects.select_related("thread").only("owner", "team", "guest", "guest_space", "thread").get(id=run_id)


def visible(run: Run) -> QuerySet[Memory]:
    """What its thread has remembered, and what this team remembers about the person whom it talks to."""
    where = Q(thread=run.thread_id)
    if run.thread.shares_memory:
        where |= Q(thread=None, **run.remembered)
    return Memory.objects.filter(where)


def recall(run: Run) -> Memories:
    found: Memories = {}
    for thread, key, value in visible(run).order_by("updated", "id").values_list("thread", "key", "value"):
        found.setdefault("thread" if thread else "user", {})[key] = value
    return found


def keep(run: Run, scope: MemoryScope, facts: Mapping[str, str]) -> None:
    thread = run.thread_id if scope == "thread" or not run.thread.shares_memory else None
    place = run.remembered | {"thread_id": thread}
    for key, value in facts.items():
        if key != DELETED and not Memory.objects.filter(**place, key=key).update(value=value, updated=timezone.now()):
            row = Memory.objects.create(**place, key=key, value=value)
            MemoryValue.objects.filter(run=run.id, key=key).update(memory=row, run=None)


def for_fork(source: Run, fork: Run, then: Memories) -> Memories:
    """The memory as it stood at the fork, less what has been deleted since. A user's own goes to no one else."""
    now = recall(source)
    if not fork.thread.shares_memory:  # all that it remembers is kept for its thread
        then, now = _as_the_threads(then), _as_the_threads(now)
    copied: Memories = {
        scope: {key: value for key, value in facts.items() if key in now.get(scope, {})}
        for scope, facts in then.items()
    }
    if fork.owner_id != source.owner_id:
        copied["user"] = recall(fork).get("user", {})
    return copied


def _as_the_threads(facts: Memories) -> Memories:
    return {"thread": facts.get("thread", {}) | facts.get("user", {})}
