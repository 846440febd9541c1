"""Celery's in-memory broker, for a studio with no Redis. Kombu's own is polled, which would delay every run's start."""

import threading
import time
from contextlib import suppress
from typing import Any

from kombu.transport import memory

# A worker that was full when a message came looks again this often.
_LONGEST_WAIT_SECONDS = 0.25

_sent = threading.Event()


class _WakingChannel(memory.Channel):
    def _put(self, queue: str, message: Any, **options: Any) -> None:
        super()._put(queue, message, **options)
        _sent.set()


class MemoryTransport(memory.Transport):
    Channel = _WakingChannel

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:  # type: ignore[override]
        began = time.monotonic()
        while timeout is None or time.monotonic() - began <= timeout:
            _sent.clear()
            with suppress(TimeoutError):
                super().drain_events(connection, timeout=0)
                return
            _sent.wait(_LONGEST_WAIT_SECONDS)
        raise TimeoutError
