"""A caller's limit on requests a second: counted in Redis where web servers share one, and else in this process."""

import threading
import time
from collections import Counter

from django.conf import settings
from django.contrib.auth.models import User

from runs.access import Actor, Guest
from swarmstudio.errors import Refused

_lock = threading.Lock()
_counts: dict[int, Counter[str]] = {}


def count(actor: Actor) -> None:
    caller, second = _name_of(actor), int(time.time())
    used = _shared_count(caller, second) if settings.REDIS_URL else _own_count(caller, second)
    if used > settings.MAX_REQUESTS_A_SECOND:
        message = f"You may make {settings.MAX_REQUESTS_A_SECOND} requests a second. Try again in a moment."
        raise Refused(message, 429, "too_many_requests")


def _name_of(actor: Actor) -> str:
    if isinstance(actor, User):
        return str(actor.id)
    return f"{actor.team.id}:{actor.space}:{actor.id}" if isinstance(actor, Guest) else str(actor.team.id)


def _own_count(caller: str, second: int) -> int:
    with _lock:
        if second not in _counts:
            _counts.clear()
            _counts[second] = Counter()
        _counts[second][caller] += 1
        return _counts[second][caller]


def _shared_count(caller: str, second: int) -> int:
    from runs.api.conventions import (
        shared_count,
    )  # Redis's client is slow to import, and most studios have no use for it.

    # Runs are accepted while Redis restarts, so the limit falls back to this server's share.
    return shared_count.add_one(caller, second) or _own_count(caller, second)
