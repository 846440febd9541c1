import pytest

from swarmstudio.encoders import EncoderError


@pytest.mark.parametrize("provider", ["openai", "ollama"])
async def test_each_text_gets_a_row_of_length_one_in_order(embedding_server, provider):
    texts = ["red apple", *(f"text {number}" for number in range(20)), "red red apple apple"]
    vectors = await embedding_server.encoder(provider).encode(texts)
    assert len(vectors) == 22
    assert vectors[0] @ vectors[-1] == pytest.approx(1)
    assert vectors[0] @ vectors[1] == 0


async def test_empty_long_and_broken_texts_are_made_fit_to_send(embedding_server):
    await embedding_server.encoder().encode(["", "a" * 100_000, "b\ud800"])
    assert [len(text) for text in embedding_server.texts] == [1, 2000, 2]


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((401, {"error": {"message": "sk-very-secret-key is wrong"}}), "vectors answered 401"),
        ((200, {"data": []}), "did not give one vector for each text"),
        ((200, {"data": [{"index": 0, "embedding": [None]}]}), "did not give one vector for each text"),
        ((200, {"data": [{"index": 0, "embedding": "AAAA"}]}), "did not give one vector for each text"),
        ((200, {"choices": []}), "it is not a list of vectors"),
    ],
)
async def test_a_bad_answer_is_an_error_that_names_the_cause(embedding_server, answer, said):
    embedding_server.answer = answer
    with pytest.raises(EncoderError, match=said) as raised:
        await embedding_server.encoder(key="sk-very-secret-key").encode(["hello"])
    assert "very-secret" not in str(raised.value)


async def test_anthropic_has_no_embeddings(embedding_server):
    with pytest.raises(EncoderError, match="vectors has no embedding models"):
        await embedding_server.encoder("anthropic").encode(["hello"])
