import pytest

from swarmstudio.redaction import StreamRedactor

KEY = "sk-sk-planted-key"


def passed(key, *pieces):
    out = []
    filtered = StreamRedactor([key], lambda channel, text: out.append(text))
    for piece in pieces:
        filtered.add("text", piece)
    filtered.close()
    return out


def test_the_key_is_redacted_wherever_the_stream_divides_it():
    text = f"Ask sk-{KEY}{KEY} for socks"
    for cut in range(len(text)):
        assert "".join(passed(KEY, text[:cut], text[cut:])) == "Ask sk-[key][key] for socks"
    assert "".join(passed(KEY, *text)) == "Ask sk-[key][key] for socks"


def test_most_of_a_key_is_redacted_when_the_stream_breaks_off():
    assert passed(KEY, f"It is {KEY[:-1]}") == ["It is ", "[key]"]


@pytest.mark.parametrize("key", ["sk-1234", "hunter2", "p@ssword", "20481632"])
def test_a_short_key_is_redacted(key):
    assert "".join(passed(key, f"Bad key {key[:3]}", f"{key[3:]}.")) == "Bad key [key]."


@pytest.mark.parametrize("key", ["", "ollama", "not-needed", "123", "v1"])
def test_a_word_that_stands_in_for_a_key_changes_no_reply(key):
    pieces = ["Use oll", "ama v1: 123 keys are not-needed"]
    assert passed(key, *pieces) == pieces
