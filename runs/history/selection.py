"""The filters that take a figure of Insights or of the charts to its runs, beyond those that the history's form has."""

from uuid import UUID

from django.db.models import JSONField, TextField, Value
from django.db.models.functions import Cast, Left, Length, StrIndex
from django.http import QueryDict

from runs.access import Actor, runs_for
from runs.models import RunQuerySet
from swarmstudio.text import storable


def narrow(runs: RunQuerySet, query: QueryDict, actor: Actor) -> RunQuerySet:
    """`ended`, `end=NODE`, `edge=KIND&from=NODE&to=NODE`, `paid_by=USERNAME`, and `path=RUN` for runs of its path."""
    if "ended" in query:
        runs = runs.exclude(ended=None)
    if "end" in query:
        runs = runs.filter(end_node=_text(query, "end"))
    if "edge" in query:
        runs = _taking(runs, _edge(query))
    if "paid_by" in query:
        runs = runs.filter(owner__username=_text(query, "paid_by"))
    if "path" in query:
        runs = _going_as(runs, _text(query, "path"), actor)
    return runs


def describe(query: QueryDict) -> list[str]:
    kind, source, target = _edge(query)
    labels = {
        "ended": "Runs that have ended",
        "end": f"Ended at {_text(query, 'end') or 'no node'}",
        "edge": f"Took the {kind} {source} → {target}",
        "paid_by": f"Paid for by {_text(query, 'paid_by')}",
        "path": f"The same path as run {_text(query, 'path')[:8]}",
    }
    return [label for name, label in labels.items() if name in query]


def _text(query: QueryDict, name: str) -> str:
    return storable(query.get(name, ""))


def _edge(query: QueryDict) -> list[str]:
    return [_text(query, name) for name in ("edge", "from", "to")]


def _taking(runs: RunQuerySet, edge: list[str]) -> RunQuerySet:
    # A stored edge is this list with a count added. Each database spells JSON its own way, so it spells both.
    spelt = Cast(Cast(Value(edge, JSONField()), JSONField()), TextField())
    return runs.alias(found=StrIndex(Cast("edges", TextField()), Left(spelt, Length(spelt) - 1))).filter(found__gt=0)


def _going_as(runs: RunQuerySet, run_id: str, actor: Actor) -> RunQuerySet:
    try:
        model = runs_for(actor).filter(id=UUID(run_id)).only("node_history").first()
    except ValueError:
        model = None
    return runs.filter(node_history=model.node_history) if model else runs.none()
