"""The built-in encoder: a small model for some fifty languages, run on the CPU at 8 bits."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from swarmstudio import bounded
from swarmstudio.encoders.encoder import EncoderError, Vectors, unit_rows
from swarmstudio.text import storable

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
IDENTITY = f"{MODEL.rpartition('/')[2]}-{REVISION[:7]}"
DOWNLOAD_MEGABYTES = 480
PIECES_FILE = "sentencepiece.bpe.model"
MAX_TOKENS = 256
NOT_INSTALLED = (
    "The built-in encoder's libraries are not installed. Install them with: pip install 'swarmstudio[encoder]'"
)

_LIBRARIES = ("ctranslate2", "huggingface_hub", "safetensors", "sentencepiece")
_MAX_CHARACTERS = 16 * MAX_TOKENS
_TEXTS_AT_ONCE = 8  # then the other users' texts get their turn
_THREADS = 2
_START, _END, _UNKNOWN = 0, 2, 3

_threads = bounded.FairThreads(_THREADS, "encoder")
_loading = threading.Lock()


def is_installed() -> bool:
    return all(map(find_spec, _LIBRARIES))


@dataclass(frozen=True)
class BuiltInEncoder:
    folder: Path  # of all encoders
    identity = IDENTITY

    @property
    def files(self) -> Path:
        return self.folder / IDENTITY

    @property
    def is_fetched(self) -> bool:
        return self.files.is_dir()

    def works(self) -> bool:
        """Loads a copy of its own, which is not kept."""
        try:
            _load.__wrapped__(self.files)
        except EncoderError:
            return False
        return True

    async def encode(self, texts: Sequence[str]) -> Vectors:
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        parts = [await _threads.run(self._encode, texts[start : start + _TEXTS_AT_ONCE]) for start in starts]
        import numpy as np  # a thread has loaded it by now

        return np.concatenate(parts)

    def _encode(self, texts: Sequence[str]) -> Vectors:
        with _loading:
            pieces, model = _load(self.files)
        import numpy as np

        # The model's vocabulary has one more entry than SentencePiece's before the words, and "unknown" elsewhere.
        split = (pieces.encode(storable(text[:_MAX_CHARACTERS]))[: MAX_TOKENS - 2] for text in texts)
        batch = [[_START, *(piece + 1 if piece else _UNKNOWN for piece in text), _END] for text in split]
        states = np.array(model.forward_batch(batch).last_hidden_state)
        return unit_rows(np.stack([state[: len(ids)].mean(axis=0) for state, ids in zip(states, batch, strict=True)]))


@cache
def _load(files: Path) -> tuple[Any, Any]:
    try:
        import ctranslate2
        import sentencepiece

        pieces = sentencepiece.SentencePieceProcessor(model_file=str(files / PIECES_FILE))
        return pieces, ctranslate2.Encoder(str(files), compute_type="int8", inter_threads=_THREADS, intra_threads=1)
    except ImportError as error:
        raise EncoderError(NOT_INSTALLED) from error
    except (OSError, RuntimeError, ValueError, MemoryError) as error:
        remedy = "Run `swarmstudio fetch-encoder` on the worker's machine."
        raise EncoderError(f"The built-in encoder's files are missing or damaged. {remedy}") from error
