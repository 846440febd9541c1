"""A run as programs see it."""

from datetime import datetime

from runs.models import Run
from swarmstudio.engine.events import Json


def run_json(run: Run) -> Json:
    return {
        "id": str(run.id),
        "thread": str(run.thread_id),
        "team": str(run.team_id),
        "version": run.version.number,
        "url": run.get_absolute_url(),
        "task": run.task,
        "model": run.model,
        "dry_run": run.dry_run,
        "source": run.source,
        "forked_from": str(run.forked_from_id) if run.forked_from_id else None,
        "status": run.status,
        "reason": run.reason or None,
        "message": run.message,
        "node_history": run.node_history,
        "active_agent": run.active_agent or None,
        "output": run.output,
        "pending": run.pending,
        "usage": {"model_calls": run.model_calls, "input_tokens": run.input_tokens, "output_tokens": run.output_tokens},
        "cost": run.cost,
        "findings": run.findings,
        "seconds": run.seconds,
        "created": _moment(run.created),
        "started": _moment(run.started),
        "ended": _moment(run.ended),
    }


def _moment(at: datetime | None) -> str | None:
    return at.isoformat(timespec="microseconds") if at else None
