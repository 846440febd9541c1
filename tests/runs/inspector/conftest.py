import pytest

from designer.actions import create_team
from runs.models import Run


@pytest.fixture
def model(model_server, transactional_db):
    """The scripted server, as the default model, at $1,000 and $2,000 for a million tokens: $0.02 a call."""
    model_server.connect(price=(1000, 2000), default=True)
    return model_server


@pytest.fixture
def played(run_now, model, owner):
    """Runs a team on scripted replies, until it ends or waits."""

    def play(document, *replies, task="Plan my trip.", **options):
        model.script(*replies)
        return run_now(owner, document, task, **options)

    return play


@pytest.fixture
def show(studio, page, owner):
    """Opens a run's page, and waits until the run has come over the socket."""

    def open_page(run, query=""):
        studio.log_in(page, owner, run.get_absolute_url() + query)
        page.locator(".run-status").wait_for()

    return open_page


@pytest.fixture
def watch(studio, page, model, owner):
    """Starts a run from the team's Run page, which leads to the run's own."""

    def start(document, *replies):
        model.script(*replies)
        studio.log_in(page, owner, f"/teams/{create_team(owner, document).id}/run/")
        page.get_by_label("Task").fill("Plan my trip.")
        page.get_by_role("button", name="Run", exact=True).click()
        page.locator(".run-status").wait_for()
        return Run.objects.latest("created")

    return start
