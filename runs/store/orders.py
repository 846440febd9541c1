"""Stops and answers are rows, which the run's worker reads."""

from uuid import UUID

from django.db.models import QuerySet

from runs.models import Order
from swarmstudio.database.prepared import prepared
from swarmstudio.engine import ports
from swarmstudio.engine.events import Answered, dump


def place_stop(run_id: UUID, stop: ports.Stop) -> bool:
    """Whether it is the first. Like `place_answer`, it needs the lease locked."""
    return Order.objects.get_or_create(run_id=run_id, question=Order.STOP, defaults={"body": stop.message})[1]


def place_answer(run_id: UUID, answer: Answered) -> bool:
    return Order.objects.get_or_create(run_id=run_id, question=answer.id, defaults={"body": dump(answer)})[1]


@prepared
def for_worker(worker: str) -> QuerySet[Order]:
    return Order.objects.filter(run__lease__worker=worker).order_by("id")


@prepared
def for_run(run_id: UUID) -> QuerySet[Order]:
    return Order.objects.filter(run_id=run_id).order_by("id")


def read(row: Order) -> ports.Order:
    return ports.Stop(message=row.body) if row.question == Order.STOP else Answered.model_validate_json(row.body)
