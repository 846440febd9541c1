"""What each kind of job does, and what is done periodically. Each app declares its own in a `jobs.py`."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from django.utils.module_loading import autodiscover_modules


@dataclass(frozen=True)
class Attempt:
    """What a job's function is given."""

    key: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    number: int = 1


class TryAgain(Exception):
    """An expected failure, such as a server that is down. It is retried like any other, but logs no traceback."""


Work = Callable[[Attempt], Coroutine[Any, Any, None] | None]
Declared = TypeVar("Declared", bound=Work)
Chore = TypeVar("Chore", bound=Callable[[], object])


def back_off(first: float, longest: float, total: timedelta) -> tuple[float, ...]:
    """Pauses in seconds that double from `first` up to `longest`, and together last at least `total`."""
    pauses = [first]
    while sum(pauses) < total.total_seconds():
        pauses.append(min(pauses[-1] * 2, longest))
    return tuple(pauses)


@dataclass(frozen=True)
class JobKind:
    work: Work
    retries: Sequence[float]
    at_once: int
    atomic: bool
    gave_up: Callable[[Attempt, str], None] | None


@dataclass(frozen=True)
class Periodic:
    work: Callable[[], object]
    seconds: float


_USUAL_RETRIES = back_off(1, 30, timedelta(minutes=5))
_kinds: dict[str, JobKind] = {}
_periodic: dict[str, Periodic] = {}


def job(
    kind: str,
    *,
    retries: Sequence[float] = _USUAL_RETRIES,
    at_once: int = 4,
    atomic: bool = False,
    gave_up: Callable[[Attempt, str], None] | None = None,
) -> Callable[[Declared], Declared]:
    """Declare what jobs of this kind do. The name is stored in rows, so it must not change.

    Each attempt has a thread of its own. After a crash it is made again, so the function must be safe to repeat,
    unless it is `atomic`: then it runs in the transaction that deletes the job, and what it stores is stored once.
    Such a job holds locks, so it must be short and use no network.
    An `async` function is cancelled when its job is cancelled, its lease is lost or its worker stops.

    `retries` are the pauses after each failure. When they are used up, `gave_up` is told the last error.
    `at_once` is how many jobs of this kind one owner may have under way in one worker.
    """

    def declare(work: Declared) -> Declared:
        _kinds[kind] = JobKind(work, retries, at_once, atomic, gave_up)
        return work

    return declare


def periodic(name: str, *, seconds: float) -> Callable[[Chore], Chore]:
    """Have every worker call this, with a pause between calls. What must happen only once is a job with a due time."""

    def declare(work: Chore) -> Chore:
        _periodic[name] = Periodic(work, seconds)
        return work

    return declare


def kinds() -> Mapping[str, JobKind]:
    _discover()
    return _kinds


def periodic_jobs() -> Mapping[str, Periodic]:
    _discover()
    return _periodic


@cache
def _discover() -> None:
    autodiscover_modules("jobs")
