import json

import pytest
from django.urls import reverse

from designer import actions as teams
from designer.toolshed import consent
from designer.toolshed.actions import save_secret, save_server
from designer.toolshed.models import McpServer
from designer.toolshed.supply import require_consent, supplies_for
from swarmstudio.errors import Refused
from tests.designer.toolshed.teams import KEY, orders_team


def is_asked(user, version):
    """Also checks that a run which had got past the question would still be given no use of the secrets."""
    try:
        require_consent(user, version)
    except Refused as refusal:
        assert (refusal.code, refusal.url) == ("consent_needed", f"/consent/{version.id}/")
        assert not supplies_for(user, version).consented
        return True
    assert supplies_for(user, version).consented
    return False


def test_own_team_gets_own_secrets_unasked(owner, team):
    assert not is_asked(owner, team.published)
    assert supplies_for(owner, team.published).secrets["KEY"].value == KEY


def test_viewer_is_asked_and_gets_only_their_own_secrets(owner, teammate, team):
    teams.share(team, owner, "teammate")
    assert is_asked(teammate, team.published)
    assert not is_asked(owner, team.published)
    consent.agree(teammate, team.published)
    assert not is_asked(teammate, team.published)
    assert supplies_for(teammate, team.published).secrets["KEY"].value == "the-teammates-value"


def test_owner_is_asked_once_someone_else_can_edit(owner, teammate, team):
    teams.share(team, owner, "teammate", can_edit=True)
    consent.agree(teammate, team.published)
    assert is_asked(owner, team.published)


def test_what_a_former_editor_left_in_the_draft_is_still_asked_about(owner, teammate, team):
    teams.share(team, owner, "teammate", can_edit=True)
    teams.save_draft(team, teammate, orders_team(method="DELETE"), team.revision)
    teams.unshare(team, owner, teammate)
    teams.save_draft(team, owner, orders_team("A new prompt.", method="DELETE"), team.revision)
    assert is_asked(owner, teams.freeze(team, owner))


def test_version_written_by_someone_else_is_asked_about(owner, staff, team):
    assert is_asked(owner, teams.freeze(team, staff, orders_team(method="DELETE")))


def test_consent_covers_the_tools_and_who_uses_them_but_not_prompts(owner, team):
    teams.share(team, owner, "teammate", can_edit=True)
    consent.agree(owner, team.published)
    with_step = orders_team()
    with_step["nodes"]["step"] = {"kind": "tool", "tool": "orders"}
    assert not is_asked(owner, teams.freeze(team, owner, orders_team("A new prompt.")))
    assert is_asked(owner, teams.freeze(team, owner, orders_team(method="DELETE")))
    assert is_asked(owner, teams.freeze(team, owner, with_step))


def test_consent_is_for_one_team(owner, teammate, team):
    consent.agree(teammate, team.published)
    assert is_asked(teammate, teams.create_team(owner, orders_team(), publish=True).published)


def test_tool_of_a_nested_team_is_asked_about(owner, teammate, team):
    nested = {"name": "Outer", "nodes": {"inner": {"kind": "team", **orders_team()}}}
    assert is_asked(teammate, teams.freeze(team, owner, nested))


@pytest.mark.parametrize("for_everyone", [False, True])
def test_an_editor_cannot_borrow_the_owners_mcp_server_unasked(client, owner, teammate, team, for_everyone):
    save_server(McpServer(name="payroll", address="payroll", for_everyone=for_everyone), {}, [owner])
    teams.share(team, owner, "teammate", can_edit=True)
    borrowing = orders_team() | {"tools": {"orders": {"kind": "mcp", "server": "payroll"}}}
    version = teams.freeze(team, teammate, borrowing)
    assert is_asked(owner, version) is not for_everyone
    client.force_login(owner)
    assert ("not open to everyone" in client.get(consent.page_url(version)).text) is not for_everyone
    client.post(consent.page_url(version))
    assert not is_asked(owner, version)


def test_a_duplicate_is_asked_about_if_its_original_would_be(owner, teammate, team):
    teams.share(team, owner, "teammate")
    theirs = teams.duplicate(team, teammate)
    for copy in (theirs, teams.duplicate(theirs, teammate)):
        assert is_asked(teammate, teams.freeze(copy, teammate))
    assert not is_asked(owner, teams.freeze(teams.duplicate(team, owner), owner))


def test_a_team_that_nests_someone_elses_is_asked_about(client, owner, teammate, team):
    teams.share(team, owner, "teammate")
    outer = teams.create_team(teammate, {"name": "Outer", "nodes": {}})
    client.force_login(teammate)
    copied = json.loads(client.post(f"/teams/{outer.id}/draft/copy-of/{team.id}/").json()["draft"])
    nested = {"name": "Outer", "nodes": {"inner": {"kind": "team", **copied}}}
    assert is_asked(teammate, teams.freeze(outer, teammate, nested))


def test_an_imported_file_is_asked_about(client, owner, team):
    client.force_login(owner)
    client.post(reverse("importers:save"), {"name": "From elsewhere", "document": team.draft})
    version = teams.freeze(owner.teams.get(name="From elsewhere"), owner)
    assert is_asked(owner, version)
    consent.agree(owner, version)
    assert not is_asked(owner, version)


def test_secret_added_later_is_asked_about(stranger, team):
    assert not is_asked(stranger, team.published)
    save_secret(stranger, "KEY", "api.test", "added-later")
    assert is_asked(stranger, team.published)


def test_page_shows_the_tools_and_returns_to_where_the_user_was(client, owner, teammate, team):
    teams.share(team, owner, "teammate")
    client.force_login(teammate)
    url = consent.page_url(team.published)
    shown = client.get(url, headers={"Referer": "http://testserver/runs/?team=1"})
    assert "https://api.test/orders" in shown.text
    assert "Sends KEY" in shown.text
    assert is_asked(teammate, team.published)
    assert client.post(url, {"next": shown.context["back"]}).url == "http://testserver/runs/?team=1"
    assert not is_asked(teammate, team.published)


@pytest.mark.parametrize("target", ["https://elsewhere.test/", "//elsewhere.test/", "nonsense", "httpx"])
def test_page_returns_to_no_other_site(client, owner, team, target):
    client.force_login(owner)
    assert client.post(consent.page_url(team.published), {"next": target}).url == team.get_absolute_url()


def test_consent_can_be_withdrawn(client, teammate, team):
    consent.agree(teammate, team.published)
    client.force_login(teammate)
    assert "Orders" in client.get("/secrets/").text
    client.post(f"/consent/{team.id}/withdraw/")
    assert is_asked(teammate, team.published)


def test_consent_is_not_a_strangers_business(client, teammate, stranger, team):
    consent.agree(teammate, team.published)
    client.force_login(stranger)
    url = consent.page_url(team.published)
    answers = [client.get(url), client.post(url), client.post(f"/consent/{team.id}/withdraw/")]
    assert [answer.status_code for answer in answers] == [404, 404, 404]
