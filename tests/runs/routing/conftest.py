import pytest

from designer.actions import create_team
from runs.routing import route_tests
from runs.routing.report import RouteReport
from swarmstudio.jobs.runner import JobRunner
from tests.support.model_server import Say, handoff
from tests.support.waiting import wait_for

DESK = {
    "name": "Desk",
    "model": "mock/test-model",
    "nodes": {"desk": {"prompt": "You greet."}, "flight": {"prompt": "You fly."}, "hotel": {"prompt": "You lodge."}},
    "edges": [{"from": "desk", "to": "flight"}, {"from": "desk", "to": "hotel"}, {"from": "flight", "to": "desk"}],
}


def always_flight(seen):
    return Say(handoff("flight")) if "You greet" in seen.system else "Done."


def examples_of(team):
    """By the node that they lead to."""
    team.refresh_from_db()
    parts = [*team.document["nodes"].items(), *((edge["to"], edge) for edge in team.document["edges"])]
    return {name: part["examples"] for name, part in parts if "examples" in part}


@pytest.fixture
def model(transactional_db, model_server):
    model_server.connect(price=(1000, 2000))
    model_server.answer(always_flight)
    return model_server


@pytest.fixture
def team(owner):
    return create_team(owner, DESK, publish=True)


@pytest.fixture
def wrong_run(run_now, model, team, owner):
    return lambda task="A room for two", **options: run_now(owner, team.published, task, **options)


def finished(test):
    if not test.ended:
        with JobRunner(only=(route_tests.JOB, str(test.id))):
            wait_for(lambda: test.refresh_from_db() or test.ended, "the route test to end")
    return RouteReport(test)
