from datetime import datetime, timedelta
from uuid import UUID

from runs.notifications import delivery
from swarmstudio.jobs.registry import Attempt, back_off, job, periodic

RETRIES = back_off(3, 3600, timedelta(days=1))


def give_up(attempt: Attempt, _: str) -> None:
    delivery.give_up(attempt.key, "The studio failed to send it. Its log has the details.")


@job("notifications.announce", atomic=True, retries=RETRIES, at_once=1)
def announce(attempt: Attempt) -> None:
    told = attempt.arguments
    delivery.announce(told["run"], told["seq"], told["status"], datetime.fromisoformat(told["at"]))


@job("notifications.announce_missed_schedule", atomic=True, at_once=1)
def announce_missed_schedule(attempt: Attempt) -> None:
    delivery.announce_missed_schedule(UUID(attempt.key))


@job(delivery.TO_WEBHOOK, retries=RETRIES, gave_up=give_up)
@job(delivery.TO_CHANNEL, retries=RETRIES, gave_up=give_up, at_once=1)
def deliver(attempt: Attempt) -> None:
    delivery.attempt(attempt.key)


@periodic("notifications.log", seconds=60)
def delete_old_deliveries() -> None:
    delivery.delete_old()
