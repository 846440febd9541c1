"""Putting a document's passages in the index and taking them out, in transactions too short to hold up a run."""

import time
from collections.abc import Callable, Sequence
from hashlib import blake2b
from uuid import UUID

from django.db import transaction
from django.db.models import Max

from designer.documents import actions, passages, pgvector, word_index
from designer.documents.models import Passage, StoredDocument
from designer.encoder import choice
from swarmstudio import bounded, readers
from swarmstudio.content import store
from swarmstudio.content.models import Content
from swarmstudio.database.connections import give_back_connection, leased_transaction
from swarmstudio.database.vendors import vendor
from swarmstudio.jobs import outbox

BATCH = 25  # passages
_BUDGET = bounded.Budget(seconds=120, megabytes=2000)
Status = StoredDocument.Status

_cutters = bounded.ProcessPool(4)


def index(document: StoredDocument) -> None:
    """After a crash it goes on from the last passage that was stored."""
    collection = document.collection
    bounded.work_for(collection.owner_id)
    try:
        data = store.get(document.content_id)
        give_back_connection()
        reading = readers.read(document.name, data)
        text_size = len(reading.text.encode())
        if problem := actions.quota_problem(collection, document.name, text_size):
            raise readers.Unreadable(problem)
        give_back_connection()
        pieces = _cutters.run(_BUDGET, passages.cut, reading, document.name, collection.id.bytes)
    except Content.DoesNotExist:  # it was deleted meanwhile
        return
    except readers.Unreadable as error:
        fail(document.id, str(error))
    except bounded.OverBudget as over:
        fail(document.id, f"Cutting it into passages {over}.")
    else:
        _in_steps(lambda: store_some(document, pieces))
        finish(document, text_size, reading.note)


def store_some(document: StoredDocument, pieces: Sequence[passages.TextPassage]) -> bool:
    """In a transaction. Says whether more is left to store."""
    if not StoredDocument.objects.select_for_update().filter(id=document.id, status=Status.INDEXING):
        return False
    done = document.passages.aggregate(last=Max("number"))["last"] or 0
    word_index.add(
        [
            Passage(document=document, number=number, label=_label(document.id, number), **vars(piece))
            for number, piece in enumerate(pieces[done : done + BATCH], done + 1)
        ]
    )
    return done + BATCH < len(pieces)


def _label(document_id: UUID, number: int) -> str:
    """Short enough for a model to copy, and not to be guessed from its neighbour's."""
    return blake2b(str(number).encode(), digest_size=4, salt=document_id.bytes).hexdigest()


@transaction.atomic
def finish(document: StoredDocument, text_size: int, note: str) -> None:
    collection = document.collection
    actions.lock_documents_of(collection.owner_id)
    waiting = StoredDocument.objects.filter(id=document.id, status=Status.INDEXING)
    if waiting.update(status=Status.READY, text_size=text_size, problem=note):
        actions.remove(collection.documents.filter(name=document.name).exclude(id=document.id))
        if choice.current():
            outbox.add(actions.ENCODE, collection.id, owner=collection.owner_id)


@transaction.atomic
def fail(document_id: UUID | str, problem: str) -> None:
    waiting = StoredDocument.objects.filter(id=document_id, status=Status.INDEXING)
    if waiting.update(status=Status.FAILED, problem=problem):
        outbox.add(actions.PURGE, document_id)


def purge(document_id: UUID) -> None:
    """The passages of a document that was deleted or has failed."""

    def remove_some() -> bool:
        some = list(Passage.objects.select_for_update().filter(document=document_id)[:BATCH])
        word_index.remove(some)
        if len(some) < BATCH:
            vendor().give_back_space()
        return len(some) == BATCH

    pgvector.remove(document_id)
    _in_steps(remove_some)


def _in_steps(step: Callable[[], bool]) -> None:
    """Each step is followed by as long a pause, in which other processes can write to SQLite."""
    while True:
        began = time.monotonic()
        with leased_transaction():
            if not step():
                return
        time.sleep(time.monotonic() - began)
