"""How long this process has not been running: its machine slept, or it was frozen. No run's clock counts that."""

import asyncio
import time

# The loop looks much more often than this, so a longer gap means that it could not.
GAP_SECONDS = 3
LOOK_SECONDS = 0.5


class SleepMeter:
    def __init__(self) -> None:
        self._looked = time.time()
        self._total = 0.0

    def seconds(self) -> float:
        """By the wall clock, as events are stamped. Whoever asks first after waking already gets the new total."""
        before, self._looked = self._looked, time.time()
        if self._looked - before > GAP_SECONDS:
            self._total += self._looked - before
        return self._total

    async def serve(self) -> None:
        while True:
            self.seconds()
            await asyncio.sleep(LOOK_SECONDS)
