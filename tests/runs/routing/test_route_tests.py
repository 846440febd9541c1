import copy

import pytest

from designer import examples
from designer.actions import create_team, freeze, save_draft
from runs import spend
from runs.evals.actions import add_cases
from runs.evals.cases.case import Case
from runs.models import Run
from runs.routing import route_tests
from runs.routing.corrections import correct
from runs.routing.report import compare_flips
from swarmstudio.engine import teamfile
from swarmstudio.engine.graph import Graph
from tests.runs.routing.conftest import DESK, finished
from tests.support.model_server import Fail, Say, handoff

CASES = [
    Case(task="A room", route="desk -> hotel"),
    Case(task="A seat", route="DESK -> Flight"),
    Case(task="Hello", route="desk -> desk"),
    Case(task="No route", keywords=["x"]),
]


def prompted(prompt):
    document = copy.deepcopy(DESK)
    document["nodes"]["desk"]["prompt"] = prompt
    return document


def by_the_prompt(seen):
    return Say(handoff("hotel" if "Prefer hotels" in seen.system else "flight"))


def test_it_shows_what_flipped_and_makes_only_the_decisions(model, team, owner):
    model.answer(by_the_prompt)
    add_cases(team, CASES)
    report = finished(route_tests.start(owner, freeze(team, owner, prompted("You greet. Prefer hotels."))))
    assert [(case.message, case.change) for case in report.notable] == [
        ("A seat", "broken"),
        ("Hello", "wrong"),
        ("A room", "fixed"),
    ]
    assert (report.desks, report.rate.passed, report.rate.total) == (["desk", "flight", "hotel"], 1, 3)
    assert report.table[0] == ("desk", [(0, True), (0, False), (1, False)])
    assert (len(model.requests), Run.objects.count()) == (6, 0)
    assert all("You greet" in seen.system for seen in model.requests)
    assert spend.this_month(owner.id) == pytest.approx(6 * 0.02)


def test_the_next_test_is_against_the_last_and_publishing_asks_nothing_again(model, team, owner):
    model.answer(by_the_prompt)
    add_cases(team, CASES)
    first, second = (freeze(team, owner, prompted(f"You greet. {more}")) for more in ("Prefer hotels.", "Be kind."))
    finished(route_tests.start(owner, first))
    assert finished(route_tests.start(owner, second)).test.baseline == first
    test = route_tests.before_publishing(owner, second)
    assert (test.baseline, test.ended is not None, len(model.requests)) == (team.published, True, 9)


@pytest.mark.parametrize("message", ["A room for two", "A room for two " + "and more " * 200], ids=["short", "long"])
def test_no_message_is_scored_by_its_own_example(wrong_run, embedding_server, team, owner, message):
    embedding_server.connect()
    correct(wrong_run(message), owner, 1, "hotel")
    team.refresh_from_db()
    (case,) = finished(route_tests.start(owner, freeze(team, owner))).cases
    assert (case.now.got, case.now.by) == ("flight", "model")


def test_a_later_message_is_decided_by_the_model_with_its_thread(wrong_run, model, team, owner):
    model.script("Flight or hotel?")
    correct(wrong_run("The second", thread=wrong_run("Help").thread), owner, 1, "hotel", example=False)
    finished(route_tests.start(owner, team.published))
    assert [message["content"] for message in model.requests[-1].messages[1:]][-1].endswith("The second")
    assert "Flight or hotel?" in model.requests[-1].text


def test_a_failing_model_counts_neither_way(model, team, owner):
    model.answer(lambda seen: Fail(401, "no such key") if "A room" in seen.text else Say(handoff("flight")))
    add_cases(team, CASES)
    report = finished(route_tests.start(owner, team.published))
    assert (report.rate.passed, report.rate.total, [count for _, count in report.why_uncounted]) == (1, 2, [1])


def test_with_no_model_only_examples_count(transactional_db, embedding_server, owner):
    embedding_server.connect()
    document = examples.placed(DESK | {"model": "dry-run"}, "desk", {"room A": "hotel"})
    team = create_team(owner, document, publish=True)
    add_cases(team, CASES)
    report = finished(route_tests.start(owner, team.published))
    assert [(case.message, case.now.by) for case in report.cases] == [("A room", "examples")]
    assert report.why_uncounted[0][1] == 2


def test_the_versions_tab_shows_the_routes_before_it_publishes(model, client, team, owner):
    client.force_login(owner)
    url = f"/teams/{team.id}/routes/publish/"
    save_draft(team, owner, prompted("You greet. Twice."), team.revision)
    client.post(url, {"publish": "", "revision": team.revision})
    team.refresh_from_db()
    assert team.published.number == 2  # with no cases there is nothing to show

    add_cases(team, CASES)
    assert "Publish v1" in client.post(f"{url}1/", follow=True).text
    team.refresh_from_db()
    assert team.published.number == 2


@pytest.mark.parametrize(
    ("checks", "desk"),
    [
        ({"handoffs": ["desk -> hotel", "flight -> desk"]}, "hotel"),
        ({"required_agents": ["desk", "Hotel"]}, "hotel"),
        ({"forbidden_agents": ["flight", "hotel"]}, "desk"),
        ({"max_turns": 1}, "desk"),
        ({"required_agents": ["flight", "hotel"]}, None),
        ({"required_agents": ["hotel"], "follow_ups": ["And a room"]}, None),
    ],
)
def test_a_case_with_no_route_counts_where_its_checks_leave_one(checks, desk):
    found = route_tests.expected_route(Case(task="Go", **checks), Graph(teamfile.parse(DESK)))
    assert found == (desk and ("desk", desk))


def test_six_flips_one_way_are_more_than_chance_and_five_are_not():
    flips = [(6, 0), (5, 0), (0, 6), (9, 3), (0, 0)]
    assert [compare_flips(*pair) for pair in flips] == ["better", "too_few", "worse", "too_few", "too_few"]


def test_it_explains_why_a_corrected_message_can_still_be_wrong(wrong_run, team, owner, client):
    correct(wrong_run(), owner, 1, "hotel")
    add_cases(team, CASES)
    team.refresh_from_db()
    report = finished(route_tests.start(owner, freeze(team, owner)))
    assert (report.rate.failed, report.wrong_examples) == (3, 1)
    client.force_login(owner)
    assert "1 of the wrong messages is an example already" in client.get(report.test.get_absolute_url()).text
