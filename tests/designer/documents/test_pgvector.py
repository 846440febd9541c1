import pytest
from django.db import connection

from designer.documents import actions, jobs, meaning, pgvector
from designer.documents.models import Passage, VectorBlock
from designer.encoder.models import EncoderChoice
from tests.designer.documents.library import add, collection_of, work

pytestmark = [pytest.mark.pgvector, pytest.mark.django_db(transaction=True)]

PAGES = {"a.md": "Refunds take a week.", "b.md": "We open at nine.", "c.md": "Refunds need a receipt, and we keep it."}


@pytest.fixture
def collection(owner, embedding_server):
    embedding_server.connect()
    yield collection_of(owner, PAGES)
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE IF EXISTS passage_vectors")


def copied():
    with connection.cursor() as cursor:
        return {id for (id,) in cursor.execute("SELECT passage FROM passage_vectors")}


def nearest(collection, query="refunds take a week"):
    cosines = meaning.nearest(collection, query, 10)
    return {Passage.objects.get(id=id).document.name: cosine for id, cosine in cosines.items()}


def test_the_index_answers_as_memory_does(collection):
    in_memory = nearest(collection)
    jobs.fill_pgvector()

    assert copied() == set(Passage.objects.values_list("id", flat=True))
    assert not pgvector.not_copied(VectorBlock.objects.all())
    assert in_memory.keys() == PAGES.keys()
    assert nearest(collection) == pytest.approx(in_memory, abs=0.01)


def test_a_document_is_found_before_it_is_copied(collection):
    jobs.fill_pgvector()
    add(collection, "d.md", "Parcels travel by train.")
    work()

    found = nearest(collection, "parcels travel by train")
    assert len(copied()) == len(PAGES)
    assert (max(found, key=found.get), len(found)) == ("d.md", len(PAGES) + 1)


def test_a_search_keeps_to_its_collection(collection, stranger):
    collection_of(stranger, {"theirs.md": "Refunds take a week."})
    jobs.fill_pgvector()

    assert len(copied()) == len(PAGES) + 1
    assert nearest(collection).keys() == PAGES.keys()


def test_deleted_documents_leave_the_index(collection, owner):
    jobs.fill_pgvector()
    actions.delete_document(collection.documents.get(name="a.md"), owner)
    work()
    assert copied() == set(Passage.objects.filter(document__name__in=["b.md", "c.md"]).values_list("id", flat=True))

    actions.delete_collection(collection, owner)
    work()
    assert copied() == set()


def test_another_encoders_vectors_replace_the_old(collection, embedding_server):
    jobs.fill_pgvector()
    before = nearest(collection)
    EncoderChoice.objects.update(name="vectors/another")
    assert nearest(collection) == {}

    jobs.follow_the_encoder()
    work()
    jobs.fill_pgvector()
    assert not pgvector.not_copied(VectorBlock.objects.all())
    assert nearest(collection) == pytest.approx(before, abs=0.01)
