"""The Celery task."""

from uuid import UUID

from runs import dispatch, worker
from swarmstudio.celery import app


@app.task(name=dispatch.TASK)
def carry(run_id: str) -> None:
    """Hand the run to the process's one loop, and keep a thread of the pool taken for as long as it is there."""
    worker.carry(UUID(run_id))
