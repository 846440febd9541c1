"""Receiving spans, and making a team of an observed one."""

from collections import Counter
from contextlib import suppress
from itertools import groupby, islice

from django.contrib.auth.models import User
from django.db import transaction

from designer import actions as teams
from designer.connections import catalog
from designer.importers.model_choice import lift_shared_model, maker_of
from designer.models import Document, Team
from runs.evals import actions as evals
from runs.evals.cases.case import Case
from runs.evals.cases.from_run import case_from
from runs.models import Run
from runs.traces import limits, readings, store
from runs.traces.models import Trace
from swarmstudio import bounded
from swarmstudio.database.connections import give_back_connection
from swarmstudio.engine.teamfile.shape import teams_in
from swarmstudio.errors import Refused

RUNS_FOR_A_TEAM = 100


def receive(user: User, body: bytes, content_type: str, gzipped: bool) -> Counter[str]:
    """Gives how many spans were refused, by the reason."""
    from runs.traces import otlp

    give_back_connection()
    try:
        export = readings.pool.run(readings.BUDGET, otlp.decode, body, content_type, gzipped)
    except otlp.BadExport as bad:
        raise Refused(*bad.args) from None
    except bounded.OverBudget as over:
        raise Refused(f"Reading this request {over}. Send smaller batches.", 413) from None
    rejected = +Counter({"A span needs a trace id of 16 bytes and a span id of 8, not all zero.": export.without_ids})
    traces = (list(portions) for _, portions in groupby(export.portions, lambda each: (each.service, each.trace_id)))
    while some := list(islice(traces, limits.TRACES_AT_A_TIME)):
        intake = store.keep(user, [portion for portions in some for portion in portions])
        rejected += intake.rejected
        readings.read(user.id, intake.to_read)
    return rejected


def make_team(observed: Team, user: User) -> tuple[Team, int]:
    """A draft of what its latest runs showed, with those runs as cases. Also gives how many cases that made."""
    from runs.traces import drafting

    ended = Trace.objects.filter(service__team=observed, run__ended__isnull=False, run__turns__gt=0)
    traces = list(ended.exclude(run__reason="incomplete").order_by("-run__created")[:RUNS_FOR_A_TEAM])
    if not traces:
        raise Refused("None of its runs has ended with an agent in it yet, so there is nothing to make a team of.", 409)
    draft = drafting.SeenInRuns()
    try:
        for some in readings.in_groups(traces):
            draft = readings.pool.run(readings.BUDGET, drafting.with_traces, draft, readings.portions_of(some))
    except bounded.OverBudget as over:
        raise Refused(f"Reading its runs {over}.", 413) from None
    document = _with_our_models(draft.document(observed.name))
    runs = Run.objects.filter(trace__in=traces).select_related("thread").prefetch_related("version").order_by("created")
    cases: dict[str, Case] = {}
    for run in runs:
        with suppress(Refused):  # its task is not one that a team can be given
            cases[run.task] = case_from(run)
    with transaction.atomic():
        team = teams.create_team(user, document)
        return team, len(evals.add_cases(team, list(cases.values()), user=user))


def _with_our_models(document: Document) -> Document:
    """A model that no connection here has is left out, so that the user's default takes its place."""
    listed, connections = catalog.model_choices(), catalog.connection_names()
    for node in (node for _, team in teams_in(document) for node in team["nodes"].values()):
        if model := node.pop("model", None):
            known = [name for name in listed if name.partition("/")[2] == model]
            known += [f"{maker}/{model}" for maker in [maker_of(model)] if maker in connections]
            node |= {"model": known[0]} if known else {}
    nodes = document.pop("nodes")
    heading = {key: document.pop(key) for key in ("name", "entry")}
    return heading | lift_shared_model(nodes) | {"nodes": nodes} | document
