"""What agents remember. The rows are the truth, so whatever a person deletes is gone from every later run."""

from collections.abc import Mapping
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from runs.models import Memory, MemoryValue, Run
from swarmstudio.database.prepared import prepared
from swarmstudio.engine.events import DELETED, MemoryScope

Memories = dict[MemoryScope, dict[str, str]]


def run_for_memory(run_id: UUID) -> Run:
    """With what says whose memory it uses. It is read afresh: a run from the terminal may get a new owner."""
    return Run.objects.select_related("thread").only("owner", "team", "guest", "guest_space", "thread").get(id=run_id)


def visible(run: Run) -> QuerySet[Memory]:
    """What its thread has remembered, and what this team remembers about the person whom it talks to."""
    return _visible(run.thread_id, run.remembered if run.thread.shares_memory else None)


def _visible(thread_id: UUID, person: Mapping[str, object] | None) -> QuerySet[Memory]:
    return Memory.objects.filter(Q(thread=thread_id) | (Q(thread=None, **person) if person else Q()))


@prepared
def _facts(
    thread_id: UUID, owner_id: int, team_id: UUID, guest: str, *, guest_space: str, shared: bool
) -> QuerySet[Memory, tuple[UUID | None, str, str]]:
    person = {"owner_id": owner_id, "team_id": team_id, "guest": guest, "guest_space": guest_space}
    return (
        _visible(thread_id, person if shared else None).order_by("updated", "id").values_list("thread", "key", "value")
    )


def recall(run: Run) -> Memories:
    found: Memories = {}
    whose = run.thread_id, run.owner_id, run.team_id, run.guest
    for thread, key, value in _facts(*whose, guest_space=run.guest_space, shared=run.thread.shares_memory):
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
