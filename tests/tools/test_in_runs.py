"""Tools as a run meets them: through the stored secrets and servers, the worker and the engine."""

import re
import shlex

import psutil
import pytest

from designer import actions as teams
from designer.toolshed import consent
from designer.toolshed.actions import allow_host, save_secret, save_server
from designer.toolshed.models import McpServer
from runs.store import log
from swarmstudio.engine import teamfile
from tests.support.mcp_server import COMMAND
from tests.support.model_server import Say, call
from tests.support.studio import ROOT

pytestmark = pytest.mark.slow

KEY = "planted-secret-value"


def results(run):
    return [event.result for event in log.read(run.id) if event.type == "tool_finished"]


@pytest.fixture
def order_desk(model_server, website):
    """The manual's example, pointed at the test's own servers."""
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/tools.md").read_text(), re.DOTALL)[1]
    website.serve("/orders/7", lambda request: f"Shipped, says {request.headers['Authorization']}")
    allow_host("api.test")
    return teamfile.load(example.replace("https://api.example.com/", website.url())) | {"model": model_server.connect()}


def test_manuals_example_runs_and_its_secret_reaches_only_its_host(run_now, owner, order_desk, model_server, website):
    save_secret(owner, "SHOP_KEY", "api.test", KEY)
    model_server.script(Say(call("find_order", number="7"), call("add_tax", amount=10), call("opening_hours")), "Done.")
    run = run_now(owner, order_desk)
    assert run.status == "completed"
    assert sorted(results(run)) == ["12.0", "Monday to Friday, 9 to 5.", "Shipped, says Bearer [secret SHOP_KEY]"]
    assert website.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert KEY not in str([*run.events.values_list("body"), *(seen.body for seen in model_server.requests)])


def test_shared_team_starts_after_consent_with_its_starters_secret(
    run_now, owner, teammate, order_desk, model_server, website
):
    save_secret(owner, "SHOP_KEY", "api.test", KEY)
    save_secret(teammate, "SHOP_KEY", "api.test", "the-teammates-value")
    team = teams.create_team(owner, order_desk, publish=True)
    teams.share(team, owner, "teammate")
    with pytest.raises(consent.ConsentNeeded):
        run_now(teammate, team.published)
    consent.agree(teammate, team.published)
    model_server.script(Say(call("find_order", number="7")), "Done.")
    run_now(teammate, team.published)
    assert [request.headers["Authorization"] for request in website.requests] == ["Bearer the-teammates-value"]


def test_tools_error_goes_back_to_the_model(run_now, owner, model_server):
    model_server.script(Say(call("run_python", code="1 / 0")), "That cannot be done.")
    run = run_now(owner, {"name": "Sums", "model": model_server.connect(), "nodes": {"a": {"tools": ["run_python"]}}})
    assert run.status == "completed"
    assert "ZeroDivisionError" in model_server.requests[1].body["messages"][-1]["content"]


def test_waiting_run_leaves_no_mcp_server_running(run_now, owner, model_server):
    save_server(McpServer(name="shop", address=shlex.join(COMMAND)), {}, [owner])
    model_server.script(Say(call("process_id")), Say(call("ask_user", question="Go on?")))
    team = {
        "name": "Shop",
        "model": model_server.connect(),
        "nodes": {"clerk": {"tools": ["shop", "ask_user"]}},
        "tools": {"shop": {"kind": "mcp", "server": "shop"}},
    }
    run = run_now(owner, team)
    assert run.status == "waiting"
    assert not psutil.pid_exists(int(results(run)[0]))
