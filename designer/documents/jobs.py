"""What workers do for collections."""

import io
import time
from datetime import timedelta
from uuid import UUID

from designer import gallery
from designer.documents import actions, indexing, meaning, passages, pgvector
from designer.documents.models import Collection, StoredDocument, VectorBlock
from designer.encoder import choice
from designer.models import Team
from swarmstudio import bounded
from swarmstudio.encoders import EncoderError
from swarmstudio.jobs import outbox
from swarmstudio.jobs.models import Job
from swarmstudio.jobs.registry import Attempt, TryAgain, back_off, job, periodic
from swarmstudio.readers import text

COPIED_AT_ONCE = 200  # blocks
ENCODING_SECONDS = 5  # then the job makes way, and goes on in a later attempt


def _gave_up(attempt: Attempt, error: str) -> None:
    indexing.fail(attempt.key, "Indexing it failed again and again. The worker's log says why. Add it again to retry.")


@job(actions.INDEX, at_once=1, gave_up=_gave_up)
def index(attempt: Attempt) -> None:
    waiting = StoredDocument.objects.filter(id=attempt.key, status=StoredDocument.Status.INDEXING)
    if document := waiting.select_related("collection").first():
        indexing.index(document)


@job(actions.PURGE, at_once=1, retries=back_off(1, 3600, timedelta(days=30)))
def purge(attempt: Attempt) -> None:
    indexing.purge(UUID(attempt.key))


@job(actions.ENCODE, at_once=1, retries=back_off(5, 300, timedelta(hours=1)))
def encode(attempt: Attempt) -> None:
    collections, until = Collection.objects.filter(id=attempt.key), time.monotonic() + ENCODING_SECONDS
    if (encoder := choice.current()) is None or (collection := collections.first()) is None:
        return
    bounded.work_for(collection.owner_id)
    while document := meaning.not_encoded(encoder).filter(collection=collection).first():
        if time.monotonic() > until:
            outbox.add(actions.ENCODE, collection.id, owner=collection.owner_id)
            break
        try:
            meaning.encode_some(document, encoder)
        except EncoderError as error:
            collections.update(encoder_problem=str(error))
            raise TryAgain(str(error)) from None
    collections.exclude(encoder_problem="").update(encoder_problem="")


@periodic("documents.follow_the_encoder", seconds=10)
def follow_the_encoder() -> None:
    """For documents from before the encoder was chosen or changed."""
    if encoder := choice.current():
        asked = set(Job.objects.filter(kind=actions.ENCODE).values_list("key", flat=True))
        behind = meaning.not_encoded(encoder).order_by().values_list("collection", "collection__owner").distinct()
        for collection, owner in list(behind):
            if str(collection) not in asked:
                outbox.add(actions.ENCODE, collection, owner=owner)


@periodic("documents.fill_pgvector", seconds=10)
def fill_pgvector() -> None:
    """Until a block is copied, a search reads it into memory, as it does every block on other databases."""
    if VectorBlock.objects.exists() and pgvector.set_up():
        for id in list(pgvector.not_copied(VectorBlock.objects.all()).values_list("id", flat=True)[:COPIED_AT_ONCE]):
            pgvector.copy(id)


@job("documents.add_template_pages", atomic=True)
def add_template_pages(attempt: Attempt) -> None:
    """They are few and our own, so they are indexed at once, and the team works with no worker running."""
    team = Team.objects.get(id=attempt.key)
    for name, pages in gallery.collections_of(team.template).items():
        collection = actions.create_collection(team.owner, name)
        actions.attach(collection, team.owner, team)
        for page in pages:
            data = page.read_bytes()
            document = actions.add_document(collection, team.owner, page.name, io.BytesIO(data))
            outbox.cancel(actions.INDEX, document.id)
            pieces = passages.cut(text.read(data), document.name, collection.id.bytes)
            while indexing.store_some(document, pieces):
                pass
            indexing.finish(document, len(data), "")
