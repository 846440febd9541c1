"""Ending a run that no worker is driving: it was stopped, lost its workers, or met a fault of ours."""

import logging
from functools import partial

from django.db import transaction

from runs.models import Lease, Run
from runs.store import append, log, summary
from swarmstudio import plugins
from swarmstudio.engine.events import Event, RunEnded, stamp
from swarmstudio.engine.ports import Stop
from swarmstudio.engine.runner import driver
from swarmstudio.engine.runner.journal import now, opening
from swarmstudio.engine.state.records import EndedCall

logger = logging.getLogger(__name__)


def end(lease: Lease, stop: Stop) -> None:
    """The caller has locked the lease."""
    run = Run.objects.select_related("version").get(id=lease.run_id)
    untold: list[Event] = []
    calls: list[EndedCall] = []
    try:
        graph, state = log.graph_and_state(run)
        untold, calls = opening(state), state.calls
        events = driver.wind_up(graph, state, stop)
        columns = summary.columns(graph, state)
    except Exception:
        logger.exception("The log of run %s could not be wound up, so it is only closed", run.id)
        events, columns = _closing(lease, run, stop)
    append.write(append.Append(run, lease.epoch, lease.seq, events, columns, list(summary.tags(columns)), calls=calls))
    transaction.on_commit(partial(_tell_hooks, str(run.id), [*untold, *events]), robust=True)


def _tell_hooks(run_id: str, events: list[Event]) -> None:
    hooks = plugins.hooks()
    for event in events:
        hooks.on_event(run_id, event)


def _closing(lease: Lease, run: Run, stop: Stop) -> tuple[list[Event], summary.Columns]:
    status = "cancelled" if stop.reason == "cancelled" else "failed"
    ended = stamp(RunEnded(status=status, reason=stop.reason, message=stop.message), lease.seq + 1, now())
    columns = {"status": status, "reason": stop.reason, "message": stop.message, "ended": ended.at, "pending": []}
    return [ended], columns | {"node_history": run.node_history}
