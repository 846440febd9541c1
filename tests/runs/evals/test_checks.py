import pytest

from runs.evals.cases.behaviour import Behaviour
from runs.evals.cases.case import Case
from runs.evals.cases.checks import CHECKS, Failure, failures

BEHAVIOUR = Behaviour(
    node_history=["desk", "content/writer", "desk"],
    agents={"desk", "content/writer"},
    handoffs={"desk -> content"},
    routes={"desk": "content", "content/writer": "content/writer"},
    tools={"search"},
    limits=["max_handoffs"],
    output="The CURSED Straße,\nand its cafe\u0301.",
    cited={"help/Returns.md"},
    invented=["deadbeef"],
)
MET_AND_MISSED = {
    "entry": ("desk", "content", "It began with desk, not content."),
    "route": ("desk → Content", "desk -> desk", "desk handed off to content, and did not answer itself."),
    "min_distinct_agents": (2, 3, "Only 2 of the 3 agents wanted took a turn."),
    "required_agents": (["content", "content/writer"], ["desk", "writer", "con"], "Never took a turn: writer, con."),
    "forbidden_agents": (["con"], ["content"], "Took a turn: content."),
    "handoffs": (["desk→content"], [{"from": "content", "to": "desk"}], "Never handed off: content -> desk."),
    "tools_called": (["search"], ["book"], "Never called: book."),
    "max_turns": (3, 2, "It took 3 turns; the most allowed is 2."),
    "no_guardrail": (False, True, "A limit fired: max_handoffs."),
    "keywords": (["curse", "STRASSE, and", "Café"], ["curse", "castle"], "Not in the output: “castle”."),
    "forbidden_keywords": (["castle"], ["cursed"], "In the output: “cursed”."),
    "cites": (["returns.md", "help/returns.md"], ["care.md"], "Not cited: care.md."),
    "no_invented_sources": (False, True, "Cited, but no tool returned it: deadbeef."),
}


@pytest.mark.parametrize("key", CHECKS)
def test_each_check_can_pass_and_names_itself_when_it_fails(key):
    met, missed, message = MET_AND_MISSED[key]
    assert failures(Case(task="Go", **{key: met}), BEHAVIOUR) == []
    assert failures(Case(task="Go", **{key: missed}), BEHAVIOUR) == [Failure(key, message)]


def test_every_failed_check_is_reported():
    found = failures(Case(task="Go", entry="other", max_turns=1, keywords=["curse"]), BEHAVIOUR)
    assert [failure.check for failure in found] == ["entry", "max_turns"]


def test_names_match_in_any_letter_case():
    case = Case(
        task="Go", entry="DESK", handoffs=["Desk -> Content"], tools_called=["Search"], forbidden_agents=["Content"]
    )
    assert failures(case, BEHAVIOUR) == [Failure("forbidden_agents", "Took a turn: Content.")]
