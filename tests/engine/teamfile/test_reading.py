import json

import pytest

from swarmstudio.engine import teamfile
from swarmstudio.engine.teamfile import TeamFileError

CLEAN = """\
name: Desk
nodes:
  front:
    prompt: |
      Greet.
      Route.
  back: {}
edges:
  - {from: front, to: back, when: Asked.}
"""


def refusal(text, read=teamfile.read):
    with pytest.raises(TeamFileError) as caught:
        read(text)
    return str(caught.value)


def nested(depth):
    node = {}
    for _ in range(depth):
        node = {"kind": "team", "nodes": {"inner": node}}
    return json.dumps({"name": "Deep", "nodes": {"top": node}})


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("back: {}", "back:"),
        CLEAN + "tools:\nlimits:\nmodel:\n",
        "```yaml\n" + CLEAN + "```\n",
        "%YAML 1.2\n---\n" + CLEAN + "...\n",
        "---\n# A comment\n" + CLEAN + "---\n",
        json.dumps(teamfile.load(CLEAN), indent="\t"),
        "\ufeff\n" + json.dumps(teamfile.load(CLEAN)),
    ],
)
def test_a_file_as_editors_save_it_is_the_same_team(text):
    assert teamfile.load(text) == {
        "name": "Desk",
        "nodes": {"front": {"prompt": "Greet.\nRoute.\n"}, "back": {}},
        "edges": [{"from": "front", "to": "back", "when": "Asked."}],
    }


@pytest.mark.parametrize("name", ["no", "on", "true", "null", "7", "007", "1.10", "1e3", "0x1F", "2024-01-02", "12:30"])
def test_a_name_is_the_text_that_was_typed(name):
    team = teamfile.read(f"name: T\nnodes:\n  {name}:\n  b:\n    sees: [{name}]\nedges:\n- from: {name}\n  to: b\n")
    assert (team.entry_name, team.edges[0].source, team.nodes["b"].sees) == (name, name, [name])


def test_values_take_the_type_of_their_key():
    text = "name: 2.50\nlimits: {max_handoffs: '3'}\ninputs: {topic: }\nnodes:\n  a: {join: no, tools: search}"
    assert teamfile.load(text) == {
        "name": "2.50",
        "limits": {"max_handoffs": 3},
        "inputs": {"topic": ""},
        "nodes": {"a": {"join": False, "tools": ["search"]}},
    }


def test_plain_data_follows_yaml_1_2():
    assert teamfile.load_data("[no, true, ~, 1.5, 0o17, 2024-01-02, .inf, 1e999, !!str 3]") == (
        ["no", True, None, 1.5, 15, "2024-01-02", ".inf", "1e999", "3"]
    )


def test_anchors_and_merges_give_separate_copies():
    data = teamfile.load_data("a: &a {x: [1], y: 1}\nb: {y: 2, <<: *a}")
    assert data["b"] == {"x": [1], "y": 2}
    assert data["b"]["x"] is not data["a"]["x"]


def test_what_no_database_can_store_is_replaced():
    assert teamfile.load_data('["a\\u0000", "\\ud800", "\\ud83d\\ude00"]') == ["a\ufffd", "\ufffd", "😀"]
    assert teamfile.load_data('a: "\\0"') == {"a": "\ufffd"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "The file is empty"),
        ("- a", "A team file is a mapping"),
        ("nodes: {a: }", "name: `name` is missing."),
        ("name: T\nnodes: {}", "line 2, nodes: A team needs at least one node."),
        ("name: T\nnodes:\n  a:\n  a:", "line 4, nodes: `a` is given twice; the first is on line 3."),
        ('{"name": "T",\n\t"name": "U"}', "line 2: `name` is given twice"),
        ('{"name": "T",\n "nodes": {"a": {}}\n "x": 1}', "line 3: This is not valid JSON"),
        ('{"name": "T",\n "nodes": {"a": {\n"promt": ""}}}', "line 3, nodes.a.promt:"),
        ("name: T\nnodes:\n  agent:\n    promt: x", "line 4, nodes.agent.promt: `promt` is not a key here. Did you"),
        ("name: T\nagents: {a: }", "Did you mean `nodes`?"),
        ("name: T\nmax_handoffs: 3\nnodes: {a: }", "It belongs under `limits`."),
        ("name: T\nnodes: {a: {choices: [x]}}", "It belongs to a node with `kind: human`."),
        (
            "name: T\nnodes: {a: {kind: humen}}",
            "nodes.a.kind: `kind` must be one of agent, team, tool, human, reply. Did",
        ),
        ("name: T\nnodes:\n  t:\n    kind: team\n    nodes:\n      a: {join: 7}", "line 6, nodes.t.nodes.a.join"),
        ("name: T\nnodes:\n\ta: {}", "line 3: This line is indented with a tab."),
        ("name: T\nnodes:\n  a:\n    prompt: Note: this", "line 4: This is not valid YAML"),
        ('name: "T\nnodes: {a: }', "line 1: This is not valid YAML: found unexpected end of stream. A quote"),
        ("name: T\nnodes:\n  a:\n    prompt: {topic}", "This must be text, not a mapping. Put quotes"),
        ("name: T\nnodes: {a: }\nedges:\n- {from: a, to: a, when: Hot, or very cold}", "text that holds a comma"),
        ("name: T\nnodes: {a: }\nedges:\n- {from: a, to: a, if: {has: x}}", "line 4, edges[0].if: Write {contains"),
        ("name: T\nnodes: {a: }\nlimits: {node_timeout: soon}", "This must be a number, not `soon`."),
        ("name:\xa0T\nnodes: {a: }", "A no-break space"),
        ('{\n// Mine\n"name": "T"}', "line 2: This is not valid JSON"),
        ("format: 2\nname: T\nnodes: {a: }", "reads format 1 only"),
        ("name: T\nnodes: {a: }\n---\nname: U", "line 4: A second document"),
        ("name: !!python/name:os.getcwd", "is read as a YAML tag"),
        ("name: T\n\x07", "line 2: This line holds a control character"),
    ],
)
def test_a_broken_file_gets_its_line_place_and_cause(text, expected):
    assert expected in refusal(text)


def test_bytes_that_are_not_utf_8_are_refused_with_their_line():
    assert (
        refusal("a\nb: é".encode("cp1252"), teamfile.decode) == "line 2: The file is not UTF-8 text. Save it as UTF-8."
    )


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("name: " + "é" * 1_000_000, "larger than the limit of 2 MB", id="size"),
        pytest.param(BOMB, "aliases expand", id="alias bomb"),
        pytest.param(f"a: &a {'x' * 100_000}\nb: [{'*a,' * 50}]", "aliases expand", id="long aliases"),
        pytest.param("a: &a [*a]", "refers to no earlier", id="alias to itself"),
        pytest.param("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)), "deep", id="chain"),
        pytest.param("[" * 500_000, "nested more than 64 deep", id="deep JSON"),
        pytest.param("[" * 100 + "]" * 100, "nested more than 64 deep", id="deep and closed"),
        pytest.param("a: " + "[" * 500_000, "nested more than 64 deep", id="deep YAML"),
        pytest.param(json.dumps({"name": "T", "nodes": {str(n): {} for n in range(201)}}), "201 nodes", id="nodes"),
        pytest.param(nested(6), "nested more than 5 deep", id="teams"),
    ],
)
def test_a_file_past_a_limit_is_refused(text, expected):
    assert expected in refusal(text, teamfile.load)


def test_a_team_at_the_limits_is_read():
    assert len(teamfile.parse({"name": "T", "nodes": {str(n): {} for n in range(200)}}).nodes) == 200
    assert teamfile.read(nested(5)).name == "Deep"


def test_an_edge_to_end_needs_no_kind():
    assert teamfile.read("name: T\nnodes: {a: }\nedges: [{from: a, to: END}]").edges[0].kind == "flow"


def test_a_whole_team_file_can_be_pasted_in_as_a_nested_team():
    inner = {"kind": "team", "format": 1, **teamfile.load(CLEAN)}
    assert teamfile.read(json.dumps({"name": "T", "nodes": {"desk": inner}})).nodes["desk"].name == "Desk"
