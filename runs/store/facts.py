"""The ids by which a run's log refers to remembered facts, so that deleting a fact takes it out of every log."""

from collections.abc import Collection, Mapping
from functools import cached_property
from uuid import UUID

from django.db.models import Q, QuerySet

from runs import memory
from runs.models import Memory, MemoryValue, Run
from runs.store.references import Fact, FactIds

# A fact's earlier values turn up only in calls that set them, so the latest ones are enough to look for.
_EARLIER_VALUES = 2000


class KnownFacts:
    """For one transaction."""

    def __init__(self, run_id: UUID, shown: memory.Memories, source: Run | None) -> None:
        """`shown` is what the run's agents are shown now. `source` is the run whose events are being copied."""
        self._run_id = run_id
        self._shown = [Fact(scope, *pair) for scope, facts in shown.items() for pair in facts.items()]
        self._source = source

    def id_of(self, fact: Fact) -> str:
        """A value that is not remembered, or not yet, belongs to the run."""
        if found := self._find(fact):
            return found
        holder = self._memories.get((self._scope(fact), fact.key))
        if holder is not None and not Memory.objects.select_for_update().filter(id=holder).values("id"):
            return ""
        run_id = self._run_id if holder is None else None
        row = MemoryValue.objects.create(memory_id=holder, run_id=run_id, key=fact.key, value=fact.value)
        self._ids[holder, fact.key, fact.value] = row.id
        return row.id

    def all(self) -> FactIds:
        """With those that were deleted while the run was at work, which it shows until its worker notices."""
        shown = {fact: self._find(fact) or "" for fact in self._shown}
        taken = {(fact.key, fact.value) for fact in shown}
        earlier = {Fact("", key, value): id for (_, key, value), id in self._ids.items() if (key, value) not in taken}
        return shown | earlier

    def _find(self, fact: Fact) -> str | None:
        holder = self._memories.get((self._scope(fact), fact.key))
        found = self._ids.get((holder, fact.key, fact.value)) or self._ids.get((None, fact.key, fact.value))
        if found is None and len(self._ids) >= _EARLIER_VALUES:
            rows = self._values().filter(memory=holder, key=fact.key, value=fact.value)
            return rows.values_list("id", flat=True).first()
        return found

    def _scope(self, fact: Fact) -> str:
        return fact.scope if (fact.scope, fact.key) in self._memories or self._run.thread.shares_memory else "thread"

    @cached_property
    def _run(self) -> Run:
        return memory.run_for_memory(self._run_id)

    @cached_property
    def _visible(self) -> QuerySet[Memory]:
        return memory.visible(self._run) | memory.visible(self._source) if self._source else memory.visible(self._run)

    @cached_property
    def _memories(self) -> Mapping[tuple[str, str], int]:
        runs = filter(None, (self._source, self._run))
        rows = (row for run in runs for row in memory.visible(run).values_list("thread", "key", "id"))
        return {("thread" if thread else "user", key): id for thread, key, id in rows}

    @cached_property
    def _ids(self) -> dict[tuple[int | None, str, str], str]:
        rows = self._values().order_by("-created").values_list("memory", "key", "value", "id")[:_EARLIER_VALUES]
        return {(holder, key, value): id for holder, key, value, id in rows}

    def _values(self) -> QuerySet[MemoryValue]:
        return MemoryValue.objects.filter(Q(memory__in=self._visible) | Q(run=self._run_id))


def surviving(ids: Collection[str]) -> dict[str, Fact]:
    rows = MemoryValue.objects.in_bulk(list(ids))
    return {id: Fact("", row.key, row.value) for id, row in rows.items()}
