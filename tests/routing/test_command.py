import json
from io import StringIO

import pytest
from django.core.management import call_command

from runs.models import Run
from swarmstudio.errors import Refused
from tests.support.model_server import Fail, Say, call, handoff

DESK = {
    "name": "Desk",
    "input_guards": [{"node": "guard", "pass_if": {"contains": "fine"}}],
    "nodes": {"guard": {}, "front": {"examples": ["good morning to you"], "tools": ["look"]}, "cards": {}, "food": {}},
    "edges": [
        {"from": "front", "to": "cards", "when": "Cards.", "examples": ["I lost my credit card"]},
        {"from": "front", "to": "food", "when": "Food.", "examples": ["how long to boil rice"]},
    ],
    "tools": {"look": {"kind": "fixed", "approval": True}},
}


@pytest.fixture
def routes(transactional_db, staff, tmp_path, model_server, embedding_server):
    model_server.connect(default=True)
    embedding_server.connect()

    def run(sheet):
        (tmp_path / "team.json").write_text(json.dumps(DESK))
        (tmp_path / "rows.csv").write_text(sheet)
        call_command("routes", tmp_path / "team.json", tmp_path / "rows.csv", "--json", stdout=(out := StringIO()))
        return json.loads(out.getvalue())

    return run


def test_it_makes_only_the_entrys_decision_and_scores_no_message_by_itself(routes, model_server):
    def answer(seen):
        return Say(call("look")) if "weather" in json.dumps(seen.messages) else Say(handoff("cards"))

    model_server.answer(answer)
    report = routes(
        "Task;Desk\nI lost my credit card today;Cards\ngood morning to you all;front\n"
        "How long to boil rice?;food\nnice weather;front\nwho wrote Emma;none\nI lost my credit card again;none\n"
    )
    assert [(row["expected"], row["got"], row["by"]) for row in report["rows"]] == [
        ("cards", "cards", "examples"),
        ("front", "front", "examples"),
        ("food", "cards", "model"),
        ("front", "front", "model"),
        ("none", None, "model"),
        ("none", "cards", "examples"),
    ]
    assert (report["right"], report["total"], report["model_calls"], len(model_server.requests)) == (4, 6, 2, 2)
    assert not Run.objects.exists()


def test_a_model_that_fails_is_no_answer(routes, model_server, capsys):
    model_server.answer(lambda seen: Fail(401, "bad key"))
    with pytest.raises(SystemExit, match="1"):
        routes("task,desk\nnice weather,front\n")
    said = capsys.readouterr().err
    assert ("0 of 1 right" in said, "bad key" in said) == (True, True)


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("task,desk\nhi,bank\n", "Line 2: front has no handoff to “bank”. A desk is one of: front, cards, food, none."),
        ("task,route\nhi,cards\n", "No column is named desk"),
        ("task,desk\nhi,\n", "Line 2: the desk is empty"),
        ("task,desk\n", "no row"),
    ],
)
def test_a_bad_file_is_refused_before_any_call(routes, sheet, cause):
    with pytest.raises(Refused, match=cause):
        routes(sheet)
