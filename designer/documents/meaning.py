"""Passages' vectors, and those nearest to a query's."""

import asyncio
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby
from typing import TYPE_CHECKING
from uuid import UUID

from cachetools import LRUCache
from django.db import transaction
from django.db.models import Count, Max, QuerySet

from designer.documents import pgvector
from designer.documents.models import Collection, StoredDocument, VectorBlock
from designer.encoder import choice
from swarmstudio.database.connections import give_back_connection
from swarmstudio.encoders import Encoder, EncoderError, Vectors

if TYPE_CHECKING:
    from numpy import int64
    from numpy.typing import NDArray

BLOCK = 32  # passages
QUERY_SECONDS = 10
_KEPT_BYTES = 400_000_000
_BLOCKS_A_PART = 128


@dataclass(frozen=True)
class _Part:
    ids: "NDArray[int64]"
    vectors: Vectors


@dataclass(frozen=True)
class _Loaded:
    stamp: tuple[object, ...]
    parts: dict[tuple[int, ...], _Part]  # by the ids of their blocks

    @property
    def size(self) -> int:
        return sum(part.vectors.nbytes for part in self.parts.values())


# By collection. One that is larger than the cache has it to itself.
_loaded = LRUCache[UUID, _Loaded](_KEPT_BYTES, getsizeof=lambda loaded: min(loaded.size, _KEPT_BYTES))
_loaded_lock = threading.Lock()


def name_of(encoder: Encoder) -> str:
    return sha256(encoder.identity.encode()).hexdigest()[:16]


def not_encoded(encoder: Encoder) -> QuerySet[StoredDocument]:
    return StoredDocument.objects.filter(status=StoredDocument.Status.READY).exclude(encoder=name_of(encoder))


def encode_some(document: StoredDocument, encoder: Encoder) -> None:
    """Its next block of passages. Raises EncoderError."""
    name, stored = name_of(encoder), StoredDocument.objects.filter(id=document.id)
    done = document.blocks.filter(encoder=name).aggregate(last=Max("last_number"))["last"] or 0
    passages = list(document.passages.filter(number__gt=done).defer("terms").order_by("number")[:BLOCK])
    blocks = []
    if passages:
        vectors = _encode(encoder, [f"{passage.heading}\n{passage.text}" for passage in passages], None)
        blocks.append(
            VectorBlock(
                document=document,
                encoder=name,
                last_number=passages[-1].number,
                passage_ids=[passage.id for passage in passages],
                vectors=vectors.astype(VectorBlock.STORED_AS).tobytes(),
            )
        )
    with transaction.atomic():
        if stored.update(encoder=name if len(passages) < BLOCK else ""):  # unless it was deleted meanwhile
            document.blocks.exclude(encoder=name).delete()
            VectorBlock.objects.bulk_create(blocks, ignore_conflicts=True)


def nearest(collection: Collection, query: str, count: int) -> dict[int, float]:
    """Cosines by passage id. Empty with no encoder, or while it fails: the search then goes by words alone."""
    if (encoder := choice.current()) is None:
        return {}
    name = name_of(encoder)
    blocks = VectorBlock.objects.filter(document__collection=collection, encoder=name)
    if not blocks.exists():
        return {}
    try:
        (vector,) = _encode(encoder, [query], QUERY_SECONDS)
    except (EncoderError, TimeoutError):
        return {}
    if not pgvector.is_in_use():
        return _nearest_in(_load(collection, name, blocks), vector, count)
    found = _nearest_in(_load(collection, name, pgvector.not_copied(blocks)), vector, count)
    found |= pgvector.nearest(collection.id, name, vector, count)
    return {id: found[id] for id in sorted(found, key=found.__getitem__)[-count:]}


def _nearest_in(loaded: _Loaded, vector: Vectors, count: int) -> dict[int, float]:
    import numpy as np

    # A server may put another model behind the same name.
    if not (parts := [part for part in loaded.parts.values() if part.vectors.shape[1] == len(vector)]):
        return {}
    # Not `@`, whose threads keep every core spinning long after they are done.
    cosines = np.concatenate([np.vecdot(part.vectors, vector) for part in parts])
    ids = np.concatenate([part.ids for part in parts])
    best = (-cosines).argpartition(min(count, len(cosines) - 1))[:count]
    return dict(zip(ids[best].tolist(), cosines[best].tolist(), strict=True))


def _encode(encoder: Encoder, texts: Sequence[str], seconds: float | None) -> Vectors:
    give_back_connection()
    return asyncio.run(asyncio.wait_for(encoder.encode(texts), seconds))


def _load(collection: Collection, encoder: str, blocks: QuerySet[VectorBlock]) -> _Loaded:
    """After a change, only the parts that it touched are read again."""
    count, last = blocks.aggregate(count=Count("id"), last=Max("id")).values()
    stamp = (encoder, count, last)
    with _loaded_lock:
        loaded = _loaded.get(collection.id, _Loaded((), {}))
    if loaded.stamp != stamp:
        ids = sorted(blocks.values_list("id", flat=True)) if count else []
        groups = (tuple(group) for _, group in groupby(ids, lambda id: id // _BLOCKS_A_PART))
        parts = {group: part for group in groups if (part := loaded.parts.get(group) or _read(group))}
        loaded = _Loaded(stamp, parts)
    with _loaded_lock:
        _loaded.pop(collection.id, None)
        if loaded.parts:
            _loaded[collection.id] = loaded
    return loaded


def _read(block_ids: Sequence[int]) -> _Part | None:
    blocks = VectorBlock.objects.filter(id__in=block_ids).order_by("id")
    if not (rows := [(block.passage_ids, block.as_rows()) for block in blocks]):
        return None
    import numpy as np

    ids, vectors = zip(*(each for each in rows if each[1].shape[1] == rows[-1][1].shape[1]), strict=True)
    return _Part(np.concatenate(ids), np.concatenate(vectors, dtype=np.float32))
