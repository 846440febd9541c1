"""Users' monthly caps, which a worker needs before every model call. All of a user's runs share one reading."""

import time

from django.contrib.auth.models import User

from designer.connections import catalog
from swarmstudio.database.connections import retry_during_outage

# How soon a running run notices that its owner was given a cap, or that it changed.
CAP_SECONDS = 2


class Caps:
    def __init__(self) -> None:
        self._readings: dict[int, tuple[float, float | None]] = {}

    async def of(self, user: User, not_before: float) -> float | None:
        """The cap as it stood at `not_before` on the monotonic clock, or later."""
        now = time.monotonic()
        if user.id not in self._readings or self._readings[user.id][0] < max(not_before, now - CAP_SECONDS):
            self._readings[user.id] = now, await retry_during_outage(catalog.monthly_cap, user)
        return self._readings[user.id][1]
