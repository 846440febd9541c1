"""An embedding model on a connection."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from swarmstudio.encoders.encoder import EncoderError, Vectors, unit_rows
from swarmstudio.providers import Endpoint, faults
from swarmstudio.providers.registry import server_at
from swarmstudio.providers.server import ServerFault
from swarmstudio.text import storable

MAX_CHARACTERS = 2000
TEXTS_AT_ONCE = 10  # the lowest limit among the providers, Qwen's
SECONDS = 60  # for one request, in which a local server may have to load the model

# Holds around each request, which it may refuse with an EncoderError.
Meter = Callable[[Sequence[str]], AbstractAsyncContextManager[object]]


@runtime_checkable
class EmbeddingServer(Protocol):
    async def embed(self, model: str, texts: Sequence[str]) -> list[Any]:
        """A list of numbers for each text. Raises ServerFault."""


@dataclass(frozen=True)
class RemoteEncoder:
    endpoint: Endpoint
    model: str
    meter: Meter = field(default=lambda _: nullcontext(), compare=False)

    @property
    def identity(self) -> str:
        return f"{self.model} at {self.endpoint.url}"

    async def encode(self, texts: Sequence[str]) -> Vectors:
        server = await asyncio.to_thread(server_at, self.endpoint)  # the first time, it loads the client library
        name = self.endpoint.connection
        if not isinstance(server, EmbeddingServer):
            raise EncoderError(f"{name} has no embedding models.")
        sent = [storable(text[:MAX_CHARACTERS]).strip() or "-" for text in texts]  # servers refuse an empty one
        rows: list[Any] = []
        try:
            for start in range(0, len(sent), TEXTS_AT_ONCE):
                some = sent[start : start + TEXTS_AT_ONCE]
                async with self.meter(some), asyncio.timeout(SECONDS):
                    rows += await server.embed(self.model, some)
            return await asyncio.to_thread(_vectors, rows, len(sent))
        except ServerFault as fault:
            raise EncoderError(faults.quote(fault, self.endpoint)) from None
        except TimeoutError:
            raise EncoderError(f"{name} gave no vectors within {SECONDS} s.") from None
        except (ValueError, TypeError, OverflowError):
            raise EncoderError(f"{name}/{self.model} did not give one vector for each text.") from None


def _vectors(rows: list[Any], count: int) -> Vectors:
    import numpy as np

    vectors = np.array(rows, dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
        raise ValueError
    return unit_rows(vectors)
