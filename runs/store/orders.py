"""Stops and answers are rows, which the run's worker reads."""

from collections.abc import Collection
from uuid import UUID

from runs.models import Order
from swarmstudio.engine import ports
from swarmstudio.engine.events import Answered, dump


def place_stop(run_id: UUID, stop: ports.Stop) -> bool:
    """Whether it is the first. Like `place_answer`, it needs the lease locked."""
    return Order.objects.get_or_create(run_id=run_id, question=Order.STOP, defaults={"body": stop.message})[1]


def place_answer(run_id: UUID, answer: Answered) -> bool:
    return Order.objects.get_or_create(run_id=run_id, question=answer.id, defaults={"body": dump(answer)})[1]


def for_worker(worker: str) -> Collection[Order]:
    return list(Order.objects.filter(run__lease__worker=worker).order_by("id"))


def for_run(run_id: UUID) -> Collection[Order]:
    return list(Order.objects.filter(run_id=run_id).order_by("id"))


def read(row: Order) -> ports.Order:
    return ports.Stop(message=row.body) if row.question == Order.STOP else Answered.model_validate_json(row.body)
