"""Putting content in and getting it out. To keep it, save a `ContentHolder` in the same transaction as `put`."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from django.apps import apps
from django.db import connection

from swarmstudio.content.models import Content, ContentHolder

_BATCH = 500


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def put(data: bytes) -> str:
    """Gives the digest, which is a holder's `content_id`."""
    return put_all([data])[0]


def put_all(items: Sequence[bytes]) -> list[str]:
    digests = [digest_of(data) for data in items]
    put_hashed(dict(zip(digests, items, strict=True)))
    return digests


def put_hashed(data_of: Mapping[str, bytes]) -> None:
    """By digest. A large file is hashed before its transaction begins, since on SQLite every other writer waits."""
    for batch in _batches(sorted(data_of)):
        # An entry that another transaction inserted first may be deleted before it is locked, hence the loop.
        while missing := sorted(set(batch) - _lock_existing(batch)):
            Content.objects.bulk_create([Content(digest, data_of[digest]) for digest in missing], ignore_conflicts=True)


def keep(digests: Sequence[str]) -> bool:
    """For a new holder of content that is stored already. False if any of it has been deleted since."""
    return _lock_existing(digests) == set(digests)


def get(digest: str) -> bytes:
    return bytes(Content.objects.get(digest=digest).data)


def holders() -> list[type[ContentHolder]]:
    return [model for model in apps.get_models() if issubclass(model, ContentHolder)]


def release(instance: ContentHolder, **_: object) -> None:
    """Runs after a holder is deleted, in the same transaction."""
    digest = instance.content_id
    entry = Content.objects.filter(digest=digest).only("digest")
    # The lock comes first, so that the holders are counted after any other transaction has added or deleted its own.
    if entry.select_for_update() and not any(m._base_manager.filter(content=digest).exists() for m in holders()):
        entry.delete()


def _lock_existing(digests: Sequence[str]) -> set[str]:
    """Keeps them from being deleted until this transaction ends. Others may still refer to them."""
    lock = " FOR KEY SHARE" if connection.features.has_select_for_update else ""
    places = ", ".join(["%s"] * len(digests))
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT digest FROM content_content WHERE digest IN ({places}){lock}", digests)
        return {digest for (digest,) in cursor.fetchall()}


def _batches(digests: Iterable[str]) -> Iterator[list[str]]:
    rest = iter(digests)
    while batch := list(islice(rest, _BATCH)):
        yield batch
