import pytest

from designer.documents import actions, indexing, jobs, meaning, passages, search, word_index
from designer.documents.models import Passage, StoredDocument, Term, VectorBlock
from swarmstudio import readers
from swarmstudio.content.models import Content
from swarmstudio.errors import Refused
from swarmstudio.jobs.registry import TryAgain
from tests.designer.documents.library import add, collection_of, found, work
from tests.support import embedding_server as embeddings
from tests.support.documents import PICTURE, pdf

pytestmark = pytest.mark.django_db(transaction=True)

SCRIPTS = {
    "Shipping fees are waived.": "what is the FEE to ship?",
    "Les remboursements sont effectués.": "effectues",
    "Die Straße ist gesperrt.": "STRASSE",
    "退货需要在三十天内申请。": "怎么退货",
    "返品はカスタマーセンターへ。": "ｶｽﾀﾏｰ",
    "환불은 일주일이 걸립니다.": "환불을",
    "การคืนสินค้าใช้เวลาสามวัน": "คืนสินค้า",
    "Доставка книги бесплатна.": "книга",
    "الضَّمان لمدة سنة": "ضمان",
    "किताबें वापस करें": "किताब",
    "Part AB12345678 is sold out.": "ab12345678",
}
LONG = "\n\n".join(
    f"Paragraph {number} is about the word w{number}. " + "Filler text here. " * 50 for number in range(60)
)


def test_words_are_found_in_any_script_and_a_query_is_only_text(owner):
    collection = collection_of(owner, {f"{n}.md": text for n, text in enumerate(SCRIPTS)})

    assert [found(collection, query)[:1] for query in SCRIPTS.values()] == [[f"{n}.md"] for n in range(len(SCRIPTS))]
    for query in ("", "  ", "ab12345679", '"* NEAR(x) & !y:\\', "%'; --", "\ud800", "z" * 100_000):
        assert found(collection, query) == []


def test_a_collection_finds_only_its_own(owner, stranger):
    mine, _ = collection_of(owner, {"a.md": "Kettles"}), collection_of(stranger, {"b.md": "Kettles and pans"})

    assert (found(mine, "kettles pans"), found(mine, "pans")) == (["a.md"], [])


def test_a_bad_file_is_named_and_the_rest_go_on(owner):
    files = {"scan.pdf": pdf(PICTURE), "terms.pdf": pdf("Hello", "Repairs are free."), "z.docx": "no zip"}
    collection = collection_of(owner, files)

    assert [(each.status, each.problem[:13]) for each in collection.documents.all()] == [
        ("failed", "It is scanned"),
        ("ready", ""),
        ("failed", "It is damaged"),
    ]
    assert [(each.page, each.text) for each in search.find(collection, "repair")] == [(2, "Repairs are free.")]


def test_every_passage_of_a_table_names_its_columns(owner):
    rows = "".join(f"pan{number},{number},in stock\n" for number in range(500))
    (passage,) = search.find(collection_of(owner, {"stock.csv": f"Stock\nitem,price,state\n{rows}"}), "pan400")

    assert passage.text.startswith("item,price,state\n")
    assert "\npan400,400,in stock" in passage.text
    assert len(passage.text) <= 1200


def test_a_replacement_takes_over_only_once_it_is_ready(owner):
    collection = collection_of(owner, {"a.pdf": pdf("Old prices")})
    assert add(collection, "a.pdf", pdf("Old prices")).status == "ready"
    add(collection, "a.pdf", pdf(PICTURE))
    work()
    add(collection, "a.pdf", pdf("New prices"))
    assert [each.text for each in search.find(collection, "prices")] == ["Old prices"]

    work()

    assert [each.text for each in search.find(collection, "prices")] == ["New prices"]
    assert collection.documents.count() == Passage.objects.count() == Content.objects.count() == 1


def test_a_deleted_document_is_not_found_at_once_and_then_leaves_nothing(owner, monkeypatch):
    monkeypatch.setattr(search, "_CANDIDATES", 4)
    collection = collection_of(owner, {"long.md": LONG, "short.md": "Some filler."})

    actions.delete_document(collection.documents.get(name="long.md"), owner)
    assert found(collection, "filler text") == ["short.md"]

    add(collection, "waiting.md", "Never read.")
    actions.delete_collection(collection, owner)
    work()
    assert not any(model.objects.exists() for model in (StoredDocument, Passage, Term, Content))


def test_indexing_goes_on_where_it_was_cut_off(owner):
    collection = actions.create_collection(owner, "Help")
    document = add(collection, "long.md", LONG)
    pieces = passages.cut(readers.read("long.md", LONG.encode()), "long.md", collection.id.bytes)
    with indexing.leased_transaction():
        assert indexing.store_some(document, pieces)
    assert (found(collection, "w1"), actions.count_indexing(collection)) == ([], 1)

    work()

    assert [each.text for each in document.passages.order_by("number")] == [piece.text for piece in pieces]
    assert (found(collection, "w1"), found(collection, "w59")) == (["long.md"], ["long.md"])


def test_common_words_are_found_where_they_meet(owner, monkeypatch):
    monkeypatch.setattr(search, "_MOST_IDS", 3)
    files = {f"{word}{number}.md": word for word in ("red", "blue") for number in range(4)}
    collection = collection_of(owner, files | {"both.md": "red blue"})
    assert found(collection, "red blue")[0] == "both.md"

    monkeypatch.setattr(word_index, "ONE_IN", 1)  # so that the sample says that both are common
    collection = collection_of(owner, files | {"both.md": "red blue"})
    assert found(collection, "red blue")[0] == "both.md"


def test_a_word_is_found_across_the_end_of_a_line_with_no_spaces(owner):
    assert found(collection_of(owner, {"b.md": "カメ\nラ"}), "メラ") == ["b.md"]


def test_vectors_that_are_in_memory_follow_additions_and_deletions(owner, embedding_server, monkeypatch):
    monkeypatch.setattr(meaning, "_BLOCKS_A_PART", 1)
    embedding_server.connect()
    collection = collection_of(owner, {"a.md": "Refunds.", "b.md": "Repairs."})
    assert len(meaning.nearest(collection, "refunds", 9)) == 2

    read, plain = [], meaning._read
    monkeypatch.setattr(meaning, "_read", lambda ids: read.append(ids) or plain(ids))
    actions.delete_document(collection.documents.get(name="a.md"), owner)
    add(collection, "c.md", "Delivery.")
    work()

    assert set(meaning.nearest(collection, "refunds", 9)) == set(Passage.objects.values_list("id", flat=True))
    assert len(read) == 1


def test_the_quota_counts_all_of_the_owners_collections(owner, teammate, settings):
    settings.DOCUMENTS_MB = 1
    first, second = actions.create_collection(owner, "One"), actions.create_collection(owner, "Two")
    actions.share(second, owner, "teammate", can_edit=True)
    add(first, "a.txt", "a" * 600_000)
    add(first, "a.txt", "b" * 600_000)

    with pytest.raises(Refused, match="owner's documents past the limit of 1 MB"):
        add(second, "b.txt", "c" * 600_000, teammate)


def test_meaning_joins_in_once_there_is_an_encoder_and_words_go_on_if_it_fails(owner, embedding_server, monkeypatch):
    same = {"money": "refunds"}
    plain = embeddings.vector
    monkeypatch.setattr(embeddings, "vector", lambda text: plain(same.get(text, text)))
    collection = collection_of(owner, {"a.md": "Refunds take a week.", "b.md": "We open at nine.", "c.md": LONG})
    assert found(collection, "money") == []

    embedding_server.connect()
    embedding_server.answer = (400, {"error": {"message": "Out of order"}})
    assert actions.count_indexing(collection) == 3
    jobs.follow_the_encoder()
    with pytest.raises(TryAgain):
        work()
    collection.refresh_from_db()
    assert "Out of order" in collection.encoder_problem

    embedding_server.answer = None
    jobs.follow_the_encoder()
    work()
    collection.refresh_from_db()
    assert (collection.encoder_problem, actions.count_indexing(collection)) == ("", 0)
    assert sum(len(block.passage_ids) for block in VectorBlock.objects.all()) == Passage.objects.count()
    assert found(collection, "money")[0] == "a.md"
    jobs.fill_pgvector()  # most databases lack it, which is no fault
    assert found(collection, "money")[0] == "a.md"

    actions.delete_document(collection.documents.get(name="a.md"), owner)
    assert "a.md" not in found(collection, "money")
    embedding_server.answer = (400, {})
    assert found(collection, "open") == ["b.md"]
