"""A copy of the vectors in pgvector's index, where PostgreSQL has version 0.8 of it or later.

The copy is no part of a backup and is made again from the blocks, so a studio can move to a database without it.
"""

from uuid import UUID

from django.db import connection, transaction
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from designer.documents.models import VectorBlock
from swarmstudio.database.vendors import vendor
from swarmstudio.encoders import Vectors

_MOST_INDEXED_DIMENSIONS = 4000
_CAN_BE_USED = (
    "SELECT 1 FROM pg_available_extensions WHERE name = 'vector' "
    "AND string_to_array(coalesce(installed_version, default_version), '.')::int[] >= '{0,8}' "
    "AND (installed_version IS NOT NULL OR current_setting('is_superuser') = 'on') "
    "AND has_schema_privilege(current_schema(), 'CREATE')"
)
_SET_UP = (
    "CREATE EXTENSION IF NOT EXISTS vector; "
    "CREATE TABLE IF NOT EXISTS passage_vectors (passage bigint PRIMARY KEY, document uuid, block bigint, "
    "collection uuid, space text, embedding halfvec); "
    "CREATE INDEX IF NOT EXISTS passage_vectors_by_document ON passage_vectors (document, block); "
    "CREATE INDEX IF NOT EXISTS passage_vectors_by_collection ON passage_vectors (collection, space)"
)
_COPY = (
    "INSERT INTO passage_vectors VALUES (%s, %s, %s, %s, %s, %s::halfvec) ON CONFLICT (passage) "
    "DO UPDATE SET block = excluded.block, space = excluded.space, embedding = excluded.embedding"
)
_NOT_COPIED = (
    "NOT EXISTS (SELECT FROM passage_vectors "
    "WHERE document = documents_vectorblock.document_id AND block = documents_vectorblock.id)"
)


def is_in_use() -> bool:
    return connection.vendor == "postgresql" and _exists("passage_vectors")


@transaction.atomic
def set_up() -> bool:
    """Says whether it is in use now."""
    if connection.vendor != "postgresql" or is_in_use():
        return is_in_use()
    with connection.cursor() as cursor:
        if cursor.execute(_CAN_BE_USED).fetchone() is None:
            return False
        vendor().lock("pgvector")
        cursor.execute(_SET_UP)
    return True


def not_copied(blocks: QuerySet[VectorBlock]) -> QuerySet[VectorBlock]:
    return blocks.filter(RawSQL(_NOT_COPIED, [], BooleanField()))


@transaction.atomic
def copy(block_id: int) -> None:
    """The block's lock makes its document's deletion, and so `remove`, come after."""
    blocks = VectorBlock.objects.select_for_update(of=["self"], skip_locked=True).select_related("document")
    if (block := not_copied(blocks).filter(id=block_id).first()) is None:
        return
    vectors = block.as_rows()
    space, size = _space(block.encoder, vectors.shape[1]), vectors.shape[1]
    place = (block.document_id, block.id, block.document.collection_id, space)
    add_index(space, size)
    with connection.cursor() as cursor:
        rows = zip(block.passage_ids, vectors, strict=True)
        cursor.executemany(_COPY, [(id, *place, str(vector.tolist())) for id, vector in rows])


def add_index(space: str, size: int) -> None:
    """In a transaction."""
    if size <= _MOST_INDEXED_DIMENSIONS and not _exists(space):
        vendor().lock("pgvector")
        with connection.cursor() as cursor:
            cursor.execute(
                f"CREATE INDEX IF NOT EXISTS {space} ON passage_vectors "
                f"USING hnsw ((embedding::halfvec({size})) halfvec_ip_ops) WHERE space = '{space}'"
            )


def remove(document_id: UUID) -> None:
    if is_in_use():
        with connection.cursor() as cursor:
            cursor.execute("DELETE FROM passage_vectors WHERE document = %s", [document_id])


@transaction.atomic
def nearest(collection_id: UUID, encoder: str, vector: Vectors, count: int) -> dict[int, float]:
    """Cosines by passage id."""
    distance = f"embedding::halfvec({len(vector)}) <#> %s::halfvec({len(vector)})"
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 100")
        cursor.execute(
            f"SELECT passage, {distance} FROM passage_vectors "
            f"WHERE collection = %s AND space = '{_space(encoder, len(vector))}' ORDER BY 2 LIMIT %s",
            [str(vector.tolist()), collection_id, count],
        )
        return {id: -negated for id, negated in cursor.fetchall()}


def _space(encoder: str, size: int) -> str:
    """It names the vectors that can be compared, and their index."""
    return f"vectors_{int(encoder, 16):x}_{size:d}"


def _exists(relation: str) -> bool:
    with connection.cursor() as cursor:
        return cursor.execute("SELECT to_regclass(%s)", [relation]).fetchone()[0] is not None
