import pytest

from designer import actions as teams
from designer.production import actions
from designer.toolshed.actions import save_team_secret
from swarmstudio.errors import Refused


def document(prompt, **more):
    return {
        "name": "Desk",
        "slug": "desk",
        "nodes": {"solo": {"prompt": prompt, "tools": list(more.get("tools", []))}},
        **more,
    }


def test_going_back_follows_what_was_published_and_skips_what_never_was(owner):
    team, _ = teams.publish_file(owner, document("One."), "")
    teams.publish_file(owner, document("Two."), "")
    assert actions.stage(owner, document("Failed its cases."), "").version.number == 3
    teams.publish_file(owner, document("Four."), "")
    teams.publish(team, owner, team.versions.get(number=4))
    assert actions.go_back(team, owner, seen=4).number == 2
    with pytest.raises(Refused, match="v4 is no longer"):
        actions.go_back(team, owner, seen=4)
    assert actions.go_back(team, owner).number == 1
    with pytest.raises(Refused, match="No version was published before"):
        actions.go_back(team, owner)
    assert (team.slug, team.document) == ("desk", document("Four."))


def test_staging_changes_no_draft_and_finds_the_same_team_before_it_is_published(owner, stranger):
    first = actions.stage(owner, document("One."), "").version
    second = actions.stage(owner, document("Two."), "").version
    assert (second.team, second.team.published, second.team.document) == (first.team, None, document("One."))
    with pytest.raises(Refused, match="Another team has the slug"):
        actions.stage(stranger, document("Mine."), "")
    assert not stranger.teams.exists()
    with pytest.raises(Refused, match="needs a `slug`"):
        actions.stage(owner, {"name": "Desk", "nodes": {"solo": {}}}, "")


def test_an_editors_push_that_would_halt_the_teams_runs_names_the_obstacle(owner, teammate):
    team, _ = teams.publish_file(owner, document("One."), "")
    teams.share(team, owner, "teammate", can_edit=True)
    save_team_secret(team, "KEY", "a.test", "a long secret")
    tools = {"look": {"kind": "http", "url": "https://a.test/?key={secret.KEY}"}}
    [obstacle] = actions.stage(teammate, document("Two.", tools=tools), "").obstacles
    assert obstacle.startswith("owner must agree")


def test_a_file_replaces_only_the_version_that_its_sender_saw(owner, client):
    team, _ = teams.publish_file(owner, document("One."), "")
    client.force_login(owner)

    def put(prompt, published):
        return client.put(f"/api/v1/teams/{team.id}?published={published}", document(prompt), "application/json")

    assert [put("Fast.", 1).json()["version"] for _ in range(2)] == [2, 2]
    assert [put("Slow.", seen).status_code for seen in (0, 1)] == [409, 409]
    team.refresh_from_db()
    assert (team.published.number, team.document) == (2, document("Fast."))
