import json

import pytest

from designer.actions import create_team, save_draft
from designer.connections.models import SpendCap
from runs import spend
from runs.evals.actions import add_cases
from runs.evals.cases.case import Case
from runs.proposals import actions, guide
from runs.proposals.writing import MOST_ATTEMPTS
from runs.routing import route_tests
from swarmstudio.engine import lint, teamfile
from swarmstudio.errors import Refused
from swarmstudio.jobs.runner import JobRunner
from tests.runs.routing.conftest import DESK, always_flight, finished
from tests.support.model_server import Fail, Say, handoff
from tests.support.waiting import wait_for

MODEL = "mock/test-model"
WEB = "nodes: {desk: {tools: [read_web_page]}}"


@pytest.fixture
def model(transactional_db, model_server):
    model_server.connect(price=(1000, 2000))
    return model_server


@pytest.fixture
def team(owner):
    return create_team(owner, DESK, publish=True)


@pytest.fixture
def propose(model, owner):
    def run(team, words="Add a spa.", **options):
        proposal = actions.propose(team, owner, MODEL, words, **options)
        with JobRunner(only=(actions.JOB, proposal.id)):
            wait_for(lambda: proposal.refresh_from_db() or proposal.status != "writing", "the model to write")
        return proposal

    return run


def test_the_guides_example_passes_every_check():
    assert lint.check(teamfile.load(guide.EXAMPLE)) == []


def test_the_checks_send_it_back_until_it_can_run_and_the_team_is_not_touched(propose, model, team, owner):
    edge = "edges: [{from: desk, to: spa, when: A massage.}]"
    model.script(
        "Gladly!",
        edge,
        f"nodes: {{spa: {{prompt: Relax., model: other/big}}}}\n{edge}",
        f"nodes: {{spa: {{prompt: Relax.}}}}\n{edge}",
    )
    proposal = propose(team)
    assert (proposal.status, proposal.attempts, list(proposal.change["nodes"])) == ("ready", 4, ["spa"])
    sent_back = [seen.text.partition("the checks found:")[2] for seen in model.requests[1:]]
    assert ["not a YAML mapping" in sent_back[0], "`spa`" in sent_back[1], "`other`" in sent_back[2]] == [True] * 3
    assert proposal.cost == spend.this_month(owner.id) == pytest.approx(4 * 0.02)
    team.refresh_from_db()
    assert (team.document, team.versions.count()) == (DESK, 1)


def test_a_tool_that_reaches_outside_is_added_only_when_asked_for(propose, model, team):
    model.answer(lambda seen: WEB)
    refused = propose(team)
    assert (refused.status, refused.written, len(model.requests)) == ("failed", "", MOST_ATTEMPTS)
    assert "`read_web_page` reaches outside" in refused.problems[1]
    assert propose(team, outside_tools=True).status == "ready"


def test_a_failing_model_is_not_asked_again_and_a_spent_cap_refuses_at_once(propose, model, team, owner):
    model.script(Fail(401, "no such key"))
    assert (propose(team).status, len(model.requests)) == ("failed", 1)
    SpendCap.objects.create(user=owner, dollars=1)
    spend.charge(owner.id, 2)
    with pytest.raises(Refused, match="cap"):
        propose(team)


def test_what_was_saved_while_the_model_wrote_is_kept(propose, client, model, team, owner):
    model.script("nodes: {desk: {prompt: You welcome.}}")
    propose(team)
    save_draft(team, owner, DESK | {"description": "Meanwhile."}, team.revision)
    client.force_login(owner)
    difference = client.get(f"/teams/{team.id}/proposal/").json()["proposal"]["difference"]
    assert [change["where"] for change in difference["changes"]] == [["desk", "prompt"]]
    assert (json.loads(difference["after"])["description"], difference["revision"]) == ("Meanwhile.", team.revision)


def test_a_fix_is_tested_only_on_cases_that_the_model_was_not_shown(propose, model, team, owner):
    rooms = [Case(task=f"Room {letter}", route="desk -> hotel") for letter in "ABCD"]
    add_cases(team, [Case(task="A seat", route="desk -> flight"), *rooms, Case(task="room a!", keywords=["x"])])
    model.answer(always_flight)
    test = finished(route_tests.start(owner, team.published)).test
    model.script(WEB, "nodes: {desk: {prompt: Rooms go to hotel.}}")
    proposal = propose(team, "", source=f"routes:{test.id}", outside_tools=True)
    told = model.requests[-1].text
    assert [letter for letter in "ABCD" if f"Room {letter}" in told] == ["A", "C"]
    assert [case.task for case in proposal.eval.cases] == ["Room B", "Room D", "A seat"]
    assert [str(column) for column in proposal.eval.columns.all()] == ["v1", "v2 Suggested fix"]
    team.refresh_from_db()
    assert (proposal.attempts, team.published.number, team.document) == (2, 1, DESK)

    actions.discard(proposal)
    assert team.evals.get().stopped


def test_a_finding_can_be_fixed_and_a_fix_with_no_cases_says_that_it_is_untested(propose, run_now, model, team, owner):
    model.script(*[Say(handoff("flight")), Say(handoff("desk"))] * 3, "Done.", "nodes: {flight: {prompt: Answer.}}")
    proposal = propose(team, "", source=f"run:{run_now(owner, team.published).id}")
    assert "Back and forth" in model.requests[-1].text
    assert (proposal.eval, proposal.note.startswith("The fix is untested")) == (None, True)


def test_another_persons_run_is_no_evidence(run_now, client, model, team, owner, teammate):
    team.shares.create(user=teammate, can_edit=True)
    model.script("Hello.")
    sent = {"model": MODEL, "source": f"run:{run_now(owner, team.published).id}"}
    client.force_login(teammate)
    assert client.post(f"/teams/{team.id}/proposal/", sent, content_type="application/json").status_code == 404
