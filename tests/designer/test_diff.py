import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.diff import changes, words
from tests.designer.teams import desk


def marked(old, new):
    return [(piece.mark, piece.text) for piece in words(old, new) if piece.mark != "same"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Offer three flights.", "Offer five flights.", [("del", "three"), ("ins", "five")]),
        ("Be very brief now.", "Be quite long now.", [("del", "very brief"), ("ins", "quite long")]),
        ("把美元换成欧元", "把日元换成欧元", [("del", "美"), ("ins", "日")]),
        ("Same.", "Same.", []),
    ],
)
def test_texts_are_compared_word_by_word(old, new, expected):
    assert marked(old, new) == expected


def test_one_word_is_found_in_a_very_long_prompt():
    prompt = "".join(f"Rule {number} is to be kept at all times.\n" for number in range(2000))
    assert marked(prompt, prompt.replace("Rule 77 is", "Rule 77 was")) == [("del", "is"), ("ins", "was")]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(*[st.text("ab 美.\n", max_size=30)] * 2)
def test_the_pieces_make_up_both_texts(old, new):
    pieces = words(old, new)
    assert "".join(piece.text for piece in pieces if piece.mark != "ins") == old
    assert "".join(piece.text for piece in pieces if piece.mark != "del") == new


def test_an_edge_put_first_is_one_change_and_so_is_the_order_of_nodes():
    new = desk()
    new["edges"].insert(0, {"from": "flight", "to": "general"})
    new["nodes"] = dict(reversed(new["nodes"].items()))
    found = [(change.where, change.verb) for change in changes(desk(), new)]
    assert found == [(("order of nodes",), "changed"), (("flight → general",), "added")]


def test_a_change_inside_a_nested_team_is_named_by_its_way_there():
    old, new = ({"nodes": {"inner": desk() | {"kind": "team"}}} for _ in range(2))
    del new["nodes"]["inner"]["nodes"]["flight"]["prompt"]
    assert [(change.where, change.verb) for change in changes(old, new)] == [(("inner", "flight", "prompt"), "removed")]


def test_only_a_node_that_had_another_position_has_moved():
    old, new = desk() | {"layout": {"general": [0, 0]}}, desk() | {"layout": {"general": [0, 9], "flight": [5, 5]}}
    assert changes(desk(), old) == []
    assert [piece.text for change in changes(old, new) for piece in change.pieces] == ["general"]
