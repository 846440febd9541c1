"""Large collections, made in minutes. The rows are those that indexing stores, and each index is built once at the end.

Passages share their sentences, about ten to each. Encoding them all would take an hour, so each one's vector is a
random blend of the vectors of a few sentences.
"""

from functools import cache, partial
from importlib import import_module

import numpy as np
from django.db import connection, transaction

from benchmarks.rig.prose import LANGUAGES
from designer.documents import actions, meaning, pgvector, word_index, words
from designer.documents.models import Passage, StoredDocument, VectorBlock
from designer.encoder import choice
from swarmstudio.content import store
from swarmstudio.encoders.encoder import unit_rows

A_DOCUMENT = 200  # passages


def collections(user, size):
    """By language. Those of an earlier run are used again."""
    if not user.collections.exists():
        migration = import_module("designer.documents.migrations.0001_initial")
        with connection.schema_editor() as editor:
            migration.drop_word_index(None, editor)
            if connection.vendor == "postgresql":
                editor.execute("DROP INDEX passage_terms; SET maintenance_work_mem = '1GB'")
            for name, language in LANGUAGES.items():
                _fill(actions.create_collection(user, name), language(), size)
            migration.add_word_index(None, editor)
            if connection.vendor == "sqlite":
                hash_size = "INSERT INTO passage_terms(passage_terms, rank) VALUES ('hashsize', %s)"
                editor.execute(hash_size, [128 << 20])
                editor.execute("INSERT INTO passage_terms(rowid, terms) SELECT id, terms FROM documents_passage")
                editor.execute(hash_size, [1 << 20])
        _analyze()
    made = {collection.name: collection for collection in user.collections.order_by("created")}
    if (encoder := choice.current()) and not VectorBlock.objects.exists():
        with transaction.atomic():
            for name, collection in made.items():
                _add_vectors(collection, LANGUAGES[name](), encoder)
    if VectorBlock.objects.exists() and not pgvector.is_in_use():
        _fill_pgvector()
    return made


def _fill(collection, prose, size):
    key = cache(partial(words.key, collection=collection.id.bytes))
    texts = [prose.sentence() for _ in range(size)]
    sentences = [(text, " ".join(map(key, words.terms(text)))) for text in texts]
    for start in range(0, size, 25 * A_DOCUMENT):
        passages = []
        for first in range(start, min(size, start + 25 * A_DOCUMENT), A_DOCUMENT):
            document = collection.documents.create(
                name=f"{first}.txt", size=1, content_id=store.put(b"."), status=StoredDocument.Status.READY
            )
            for number in range(1, A_DOCUMENT + 1):
                text, terms = zip(*prose.random.choices(sentences, k=prose.paragraph_sentences), strict=True)
                terms = " ".join([key(words.EVERY_PASSAGE), *terms])
                label = f"{first + number:08x}"
                passages.append(Passage(document=document, number=number, label=label, text="".join(text), terms=terms))
        word_index.add(passages)


def _add_vectors(collection, prose, encoder):
    name, chance = meaning.name_of(encoder), np.random.default_rng(1)
    real = meaning._encode(encoder, [prose.sentence() for _ in range(64)], None)
    for document in collection.documents.all():
        ids = list(document.passages.order_by("number").values_list("id", flat=True))
        vectors = unit_rows(chance.dirichlet([0.05] * len(real), len(ids)) @ real).astype(VectorBlock.STORED_AS)
        VectorBlock.objects.bulk_create(
            VectorBlock(
                document=document,
                encoder=name,
                last_number=min(len(ids), start + meaning.BLOCK),
                passage_ids=ids[start : start + meaning.BLOCK],
                vectors=vectors[start : start + meaning.BLOCK].tobytes(),
            )
            for start in range(0, len(ids), meaning.BLOCK)
        )
    collection.documents.update(encoder=name)


@transaction.atomic
def _fill_pgvector():
    if not pgvector.set_up():
        return
    blocks = list(VectorBlock.objects.select_related("document"))
    size = blocks[0].as_rows().shape[1]
    space, header = pgvector._space(blocks[0].encoder, size), np.array([size, 0], ">i2").tobytes()
    with connection.cursor() as cursor:
        with cursor.copy("COPY passage_vectors FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["bigint", "uuid", "bigint", "uuid", "text", "bytea"])
            for block in blocks:
                place = (block.document_id, block.id, block.document.collection_id, space)
                for id, vector in zip(block.passage_ids, block.as_rows().astype(">f2"), strict=True):
                    copy.write_row((id, *place, header + vector.tobytes()))
        cursor.execute("SET LOCAL maintenance_work_mem = '1GB'")
    pgvector.add_index(space, size)
    _analyze()


def _analyze():
    """As autovacuum would have, by the time that so much was indexed."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
