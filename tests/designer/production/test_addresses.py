import pytest

from designer import actions as teams
from designer.production import actions
from designer.toolshed import consent, trial
from designer.toolshed.actions import save_secret
from runs import start_checks
from runs.actions import start_run
from runs.worker import rights
from swarmstudio.engine import lint
from swarmstudio.errors import Refused


def document(url="{address.crm}/bookings/{code}", **more):
    tool = {"kind": "http", "url": url, "parameters": {"type": "object", "properties": {"code": {}}}, **more}
    step = {"kind": "tool", "tool": "booking", "arguments": {"code": "A1"}}
    return {"name": "Desk", "nodes": {"look": step}, "tools": {"booking": tool}}


@pytest.mark.parametrize(
    "url", ["{address.crm}.example.org/", "{address.crm}{code}", "https://{address.crm}/", "{code}/"]
)
def test_a_file_cannot_add_to_the_host_of_an_address(url):
    assert "bad_url" in [problem.code for problem in lint.errors(lint.check(document(url)))]


@pytest.mark.parametrize("url", ["crm.example.com", "ftp://a.test", "https://u:p@a.test", "https://a.test/{code}", ""])
def test_an_address_is_a_plain_web_address(owner, url):
    with pytest.raises(Refused, match="address"):
        actions.save_address(teams.create_team(owner, document()), owner, "crm", url)


def test_no_argument_stands_in_for_an_address(owner):
    team, tool = teams.create_team(owner, document()), {"kind": "http", "url": "{address.crm}/x"}
    tried = trial.try_tool(owner, team, "booking", tool, {"address.crm": "https://a.test", "address": {"crm": "x"}})
    assert not tried.ok
    assert "has no address called crm" in tried.text


def test_a_run_is_refused_without_its_address_and_a_copy_has_none(owner):
    team = teams.create_team(owner, document(), publish=True)
    actions.save_address(team, owner, "crm", "https://a.test/")
    copy = teams.duplicate(team, owner)

    start_checks.check_team(owner, team.published, dry_run=False)
    for for_team in (False, True):
        with pytest.raises(Refused, match="address `crm`"):
            start_checks.check_team(owner, teams.freeze(copy, owner), dry_run=False, for_team=for_team)


def test_a_changed_address_reaches_runs_under_way_and_asks_whoever_lent_a_secret_again(owner, teammate):

    team = teams.create_team(owner, document(headers={"X-Key": "{secret.KEY}"}), publish=True)
    teams.share(team, owner, "teammate", can_edit=True)
    with pytest.raises(Refused, match="Only owner"):
        actions.save_address(team, teammate, "crm", "https://a.test")
    actions.save_address(team, owner, "crm", "https://a.test/public")
    for user in (owner, teammate):
        save_secret(user, "KEY", "a.test", "a long secret")
        consent.agree(user, team.published)
    run = start_run(teammate, team.published, "Go.")
    before = rights.read([rights.InUse(run, [], None)])[run.id]
    assert before.supplies.consented
    actions.save_address(team, owner, "crm", "https://a.test/admin")
    after = rights.read([rights.InUse(run, [], before.stamp)])[run.id].supplies
    assert (after.addresses, after.consented) == ({"crm": "https://a.test/admin"}, False)
    assert not consent.is_needed(owner, team.published)
