"""The times that a cron expression stands for, in a time zone."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from django.utils import timezone

from swarmstudio.errors import Refused

_FIELDS = "minute, hour, day of the month, month and day of the week"
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


@cache
def zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def check(expression: str, zone: str) -> None:
    if zone not in zones():
        raise Refused("That is not a time zone. Name one such as Europe/Paris or UTC.", code="bad_timezone")
    if len(_spelled_out(expression).split()) != 5:
        raise Refused(f"A cron expression has five fields: {_FIELDS}.", code="bad_cron")
    try:
        first = next(times_after(expression, zone, timezone.now()), None)
    except CronSimError as error:
        raise Refused(f"{error} in the cron expression. Its fields are {_FIELDS}.", code="bad_cron") from None
    if first is None:
        raise Refused("No date matches this cron expression.", code="bad_cron")


def times_after(expression: str, zone: str, moment: datetime) -> Iterator[datetime]:
    """In UTC, because Python compares two times of one zone by their clock faces."""
    found = CronSim(_spelled_out(expression), moment.astimezone(ZoneInfo(zone)))
    # From inside an hour that the clocks repeat, cronsim gives that hour's first pass, which is over.
    return (time for time in (local.astimezone(UTC) for local in found) if time > moment)


def next_times(expression: str, zone: str, count: int = 3) -> list[datetime]:
    """On the zone's own clock."""
    return [time.astimezone(ZoneInfo(zone)) for time in islice(times_after(expression, zone, timezone.now()), count)]


def in_words(expression: str) -> str:
    return CronSim(_spelled_out(expression), timezone.now()).explain()


def _spelled_out(expression: str) -> str:
    return _NICKNAMES.get(expression.lower(), expression)
