import io

import pytest
from rich.console import Console

from designer.actions import create_team
from runs.evals import actions
from runs.evals.cases import casefile
from runs.evals.reports import terminal
from runs.evals.reports.results import results
from runs.evals.running.plan import Plan
from runs.worker.local import LocalWorker

DESK = {
    "name": "Desk",
    "model": "mock/test-model",
    "nodes": {"desk": {"prompt": "You greet."}, "flight": {"prompt": "You fly."}, "hotel": {"prompt": "You lodge."}},
    "edges": [{"from": "desk", "to": "flight"}, {"from": "flight", "to": "desk"}, {"from": "desk", "to": "hotel"}],
}


@pytest.fixture
def model(transactional_db, model_server):
    model_server.connect(price=(1000, 2000))
    return model_server


@pytest.fixture
def team(owner):
    return create_team(owner, DESK, publish=True)


@pytest.fixture
def evaluate(owner, model):
    """Runs cases to their end in this process, and gives the results."""

    def run(cases, document=DESK, versions=None, **options):
        versions = versions or [create_team(owner, document, publish=True).published]
        with LocalWorker() as worker:
            evaluation = actions.start_eval(owner, Plan(casefile.parse(cases), versions, **options), here=True)
            terminal.carry_out(evaluation, Console(file=io.StringIO()))
            worker.wait()
        evaluation.refresh_from_db()
        return results(evaluation)

    return run
