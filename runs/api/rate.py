"""A user's limit on requests a second: counted in Redis where web servers share one, and else in this process."""

import threading
import time
from collections import Counter

from django.conf import settings
from django.contrib.auth.models import User

from swarmstudio.errors import Refused

_lock = threading.Lock()
_counts: dict[int, Counter[int]] = {}


def count(user: User) -> None:
    second = int(time.time())
    used = _shared_count(user.id, second) if settings.REDIS_URL else _own_count(user.id, second)
    if used > settings.MAX_REQUESTS_A_SECOND:
        message = f"You may make {settings.MAX_REQUESTS_A_SECOND} requests a second. Try again in a moment."
        raise Refused(message, 429, "too_many_requests")


def _own_count(user_id: int, second: int) -> int:
    with _lock:
        if second not in _counts:
            _counts.clear()
            _counts[second] = Counter()
        _counts[second][user_id] += 1
        return _counts[second][user_id]


def _shared_count(user_id: int, second: int) -> int:
    from runs.api import shared_count  # Redis's client is slow to import, and most studios have no use for it.

    # Runs are accepted while Redis restarts, so the limit falls back to this server's share.
    return shared_count.add_one(user_id, second) or _own_count(user_id, second)
