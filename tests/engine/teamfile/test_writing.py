import json

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmstudio.engine import teamfile

AWKWARD = [
    "no",
    "null",
    "1e3",
    "0o7",
    "007",
    "<<",
    "=",
    "a: b",
    "a, b",
    "?x",
    " a\n",
    "a \nb",
    "\n",
    "a\n\n",
    "\x85",
    "-",
]
PROSE = st.lists(st.sampled_from(["word " * 30 + "end", " ", "\n", "\n\n", "- x", "\t", "#"])).map("".join)
TEXT = st.sampled_from(AWKWARD) | PROSE | st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"))
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=8)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.dictionaries(TEXT, VALUES, min_size=1, max_size=4))
def test_export_then_import_gives_the_same_values_in_the_same_order(document):
    assert json.dumps(teamfile.load_data(teamfile.dump(document))) == json.dumps(document)


def test_an_export_means_the_same_to_a_yaml_1_1_reader():
    document = {"name": "no", "nodes": {"on": {"prompt": "12:30"}, "2024-01-02": {}}}
    assert yaml.safe_load(teamfile.dump(document)) == document


def test_prompts_are_blocks_and_edges_are_lines():
    document = {
        "name": "打招呼",
        "nodes": {"a": {"prompt": "One.\nTwo.", "tools": ["x", "y"]}, "b": {"prompt": "Hi."}},
        "edges": [{"from": "a", "to": "b"}],
    }
    assert teamfile.dump(document).splitlines() == [
        "name: 打招呼",
        "nodes:",
        "  a:",
        "    prompt: |-",
        "      One.",
        "      Two.",
        "    tools: [x, y]",
        "  b:",
        "    prompt: Hi.",
        "edges:",
        "  - {from: a, to: b}",
    ]


def test_long_paragraphs_are_folded():
    text = teamfile.dump({"prompt": "\n\n".join(["word " * 60 + "end."] * 2)})
    assert text.startswith("prompt: >-\n")
    assert max(map(len, text.splitlines())) < 120
