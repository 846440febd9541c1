"""Two things that daphne's websockets lack: waiting for a slow reader, and sending more than they would accept."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Valve:
    """Twisted pauses it while the socket's buffer is full. Without one, all that a reader leaves unread piles up."""

    def __init__(self) -> None:
        self.open = asyncio.Event()
        self.open.set()

    @classmethod
    def of(cls, protocol: Any) -> "Valve":
        transport = protocol.transport
        if not isinstance(transport.producer, cls):
            transport.unregisterProducer()
            transport.registerProducer(cls(), streaming=True)
        valve: Valve = transport.producer
        return valve

    def pauseProducing(self) -> None:
        self.open.clear()

    def resumeProducing(self) -> None:
        self.open.set()

    def stopProducing(self) -> None:
        self.open.set()


@contextmanager
def any_size(protocol: Any) -> Iterator[None]:
    """One limit serves both directions, and a single event can be larger than anything a viewer should send."""
    limit, protocol.maxMessagePayloadSize = protocol.maxMessagePayloadSize, 0
    try:
        yield
    finally:
        protocol.maxMessagePayloadSize = limit
