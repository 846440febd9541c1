"""What every encoder does."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"


class EncoderError(Exception):
    """The message says what happened, and holds no key."""


class Encoder(Protocol):
    @property
    def identity(self) -> str:
        """Vectors can be compared only if they come from encoders of the same identity."""

    async def encode(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each of one or more texts. Only the start of a long text counts.

        It does not block the loop. Raises EncoderError.
        """


def unit_rows(vectors: Vectors) -> Vectors:
    """A row of zeros stays as it is."""
    lengths = (vectors * vectors).sum(axis=1, keepdims=True) ** 0.5
    scaled: Vectors = vectors / lengths.clip(min=1e-12)
    return scaled
