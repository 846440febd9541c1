import json

import pytest

from designer.importers import convert
from designer.importers.folder import read_paths
from swarmstudio.engine import lint
from swarmstudio.errors import Refused
from tests.designer.importers.samples import JSON_CREW


def test_tasks_become_nodes_with_their_agents_models():
    document = convert({name: text.replace("hierarchical", "sequential") for name, text in JSON_CREW.items()}).document
    scout, writer = document["nodes"].values()
    assert lint.check(document) == []
    assert (document["name"], list(document["inputs"])) == ("Trip", ["city"])
    assert document["edges"] == [{"from": "scout", "to": "writer", "kind": "flow"}]
    assert (scout["task"], scout["model"]) == ("Read https://example.com/*, ] on {city}.", "ollama/library/llama3")
    assert (writer["sees"], writer["model"]) == (["scout"], "qwen/qwen-plus")


def test_a_manager_delegates_and_inputs_keep_their_defaults():
    document = convert(JSON_CREW).document
    assert [edge["to"] for edge in document["edges"] if edge["kind"] == "delegate"] == ["scout", "writer"]
    assert document["inputs"]["city"]["default"]


def test_whatever_is_left_out_is_named():
    notes = "\n".join(convert(JSON_CREW).notes)
    assert all(word in notes for word in ("`memory`", "delegate", "`custom:notes`"))


@pytest.mark.parametrize("given", ["", "crew.jsonc"])
def test_folder_or_crew_file_finds_the_agents(tmp_path, given):
    (tmp_path / "agents").mkdir()
    for name, text in JSON_CREW.items():
        (tmp_path / name).write_text("\ufeff" + text, newline="\r\n")
    assert convert(*read_paths([tmp_path / given])) == convert(JSON_CREW)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"crew.jsonc": JSON_CREW["crew.jsonc"]}, "also agents/scout.jsonc, agents/writer.jsonc"),
        (JSON_CREW | {"crew.jsonc": JSON_CREW["crew.jsonc"].replace('["look"]', '["lok"]')}, "line 7.*`look`"),
        (JSON_CREW | {"agents/writer.json": "[]"}, "writer.json.*must be a mapping"),
        ({"crew.json": json.dumps({"agents": [], "tasks": []})}, "at least one agent"),
        (JSON_CREW | {"crew.jsonc": json.dumps({"agents": ["scout"], "tasks": []})}, "from 1 to 200 tasks"),
        (JSON_CREW | {"agents/writer.json": " " * 2_000_000}, "larger than 2 MB"),
    ],
    ids=range(6),
)
def test_a_mistake_is_named(files, cause):
    with pytest.raises(Refused, match=cause):
        convert(files)
