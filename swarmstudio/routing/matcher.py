"""Matching a message against examples, whose vectors and classifiers each process keeps for the next time."""

import asyncio
import threading
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from cachetools import LRUCache

from swarmstudio import bounded
from swarmstudio.encoders import Encoder, EncoderError, Vectors
from swarmstudio.engine.ports import CannotMatch, Match, Routes, no_encoder
from swarmstudio.text import letters_of

if TYPE_CHECKING:
    from swarmstudio.routing.classifier import Classifier

_vectors = LRUCache[Hashable, Vectors](10_000)
_classifiers: "LRUCache[Hashable, Classifier]" = LRUCache(32)
_caches_lock = threading.Lock()
_training: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()
_threads = bounded.FairThreads(2, "routing")


async def match(encoder: Encoder | None, routes: Routes, message: str) -> Match:
    """Raises CannotMatch."""
    if encoder is None:
        return await no_encoder(routes, message)
    if not any(routes.values()):
        raise CannotMatch("There are no examples to compare it with.")
    try:
        [vector] = await encoder.encode([message])
        # A server may be given another model under the same name.
        classifier = await _classifier(encoder, (encoder.identity, len(vector)), routes)
    except EncoderError as error:
        raise CannotMatch(str(error)) from None
    return classifier.match(vector)


def without(routes: Routes, message: str) -> Routes:
    """A test must not score a message by examples that include it, in any case, spacing or punctuation."""
    letters = letters_of(message)
    return {route: [text for text in examples if not _is_of(text, letters)] for route, examples in routes.items()}


def _is_of(example: str, letters: str) -> bool:
    """A long message is cut short as it becomes an example."""
    return letters.startswith(letters_of(example)) if example.endswith("…") else letters_of(example) == letters


async def _classifier(encoder: Encoder, space: tuple[str, int], routes: Routes) -> "Classifier":
    key = space, tuple((route, tuple(examples)) for route, examples in routes.items())
    # Runs that start together wait for the first to encode the examples.
    async with _training.setdefault((asyncio.get_running_loop(), key), asyncio.Lock()):
        with _caches_lock:
            if known := _classifiers.get(key):
                return known
        vectors = await _encoded(encoder, space, [text for examples in routes.values() for text in examples])
        trained = await _threads.run(_train, routes, vectors)
        with _caches_lock:
            _classifiers[key] = trained
        return trained


async def _encoded(encoder: Encoder, space: tuple[str, int], texts: Sequence[str]) -> list[Vectors]:
    with _caches_lock:
        known = {text: vector for text in texts if (vector := _vectors.get((space, text))) is not None}
    if missing := [text for text in dict.fromkeys(texts) if text not in known]:
        for text, vector in zip(missing, await encoder.encode(missing), strict=True):
            if len(vector) != space[1]:
                raise EncoderError("The encoder gave vectors of different lengths.")
            with _caches_lock:
                known[text] = _vectors[space, text] = vector.copy()
    return [known[text] for text in texts]


def _train(routes: Routes, vectors: list[Vectors]) -> "Classifier":
    import numpy as np

    from swarmstudio.routing.classifier import Classifier

    return Classifier(routes, np.stack(vectors))
