"""A clock that moves only while every task waits, so that a test of a time limit holds on any machine."""

import asyncio
import selectors
from datetime import datetime, timedelta
from functools import wraps
from unittest.mock import patch

from swarmstudio.engine.runner import journal

# Each pass of the loop takes this long, so that a wait too short for a datetime to show still ends.
TICK = 1e-6


class _Skipping(selectors.DefaultSelector):
    seconds = 0.0

    def select(self, timeout=None):
        self.seconds += max(timeout or 0, TICK)
        return super().select(None if timeout is None else 0)


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._skipping = _Skipping()
        super().__init__(self._skipping)

    def time(self):
        return self._skipping.seconds


def in_simulated_time(test):
    """For an async test that waits for no thread and no socket. Its sleeps are over at once."""

    @wraps(test)
    def run(*arguments, **fixtures):
        began = journal.now()

        class Simulated(datetime):
            @classmethod
            def now(cls, tz=None):
                return began + timedelta(seconds=runner.get_loop().time())

        with asyncio.Runner(loop_factory=_Loop) as runner, patch.object(journal, "datetime", Simulated):
            runner.run(test(*arguments, **fixtures))

    return run
