import pytest

from designer import actions
from designer.models import Team
from runs.terminal.arguments import version_of
from swarmstudio.engine import teamfile
from swarmstudio.errors import Refused
from tests.runs.api.conftest import TEAM, Api, error

DESK = f"slug: desk\n{TEAM}"


def test_posting_a_file_again_publishes_a_version_only_if_it_changed(api, owner, teammate, stranger):
    first, again = api.post("/teams", DESK), api.post("/teams", DESK)
    assert (first.status_code, again.status_code, again.json()) == (201, 200, first.json())
    changed = api.post("/teams", DESK.replace("You are a.", "You greet.")).json()
    assert (changed["id"], changed["slug"], changed["version"]) == (first.json()["id"], "desk", 2)
    api.post("/teams/desk/shares", {"username": "teammate"})
    for user in (stranger, teammate):
        assert error(Api(user).post("/teams", DESK)) == (409, "slug_taken")
    api.post("/teams/desk/shares", {"username": "teammate", "can_edit": True})
    assert Api(teammate).post("/teams", DESK).json()["version"] == 1
    assert Team.objects.count() == 1


def test_a_slug_stands_wherever_the_id_does_for_those_who_have_the_team(api, owner, stranger, client):
    team_id = api.team(DESK)
    run = api.post("/runs", {"team": "desk", "task": "Go.", "model": "dry-run"}).json()
    assert run["team"] == api.get("/teams/desk").json()["id"] == team_id
    for listing in ("/runs?team=desk", "/threads?team=desk", "/teams/desk/versions"):
        assert api.get(listing).json()["count"] == 1
    assert api.client.get("/v1/models/desk").status_code == 200
    client.force_login(owner)
    assert client.get("/teams/desk/use/?a=1").url == f"/teams/{team_id}/use/?a=1"
    assert Api(stranger).get("/teams/desk").json() == api.get("/teams/other").json()


def test_import_duplicate_and_the_command_claim_nothing(api, owner):
    document = teamfile.load_whole(DESK)
    imported = actions.import_team(owner, document, DESK)
    version_of(document | {"name": "From the terminal"}, owner)
    assert api.post("/teams", DESK).status_code == 201
    copy = api.post("/teams/desk/duplicate").json()
    assert "slug" not in api.get(f"/teams/{copy['id']}/export").text
    assert Team.objects.exclude(slug="").count() == 1
    with pytest.raises(Refused, match="Another team has the slug"):
        actions.publish(imported, owner)


def test_a_slug_outlasts_a_rollback_and_is_freed_by_removal_or_deletion(api, owner):
    team_id = api.team()
    api.put(f"/teams/{team_id}", DESK)
    api.post("/teams/desk/versions/1/publish")
    assert api.put("/teams/desk", TEAM).json()["slug"] is None
    api.put(f"/teams/{team_id}", DESK)
    api.delete("/teams/desk")
    successor = api.team(DESK)
    actions.undelete_team(Team.objects.get(id=team_id), owner)
    assert api.get("/teams/desk").json()["id"] == successor != team_id


@pytest.mark.parametrize("slug", ["Desk", "a b", "-a", "new", "import", "a" * 65, "0a" * 16, "a/b", '"a\\n"'])
def test_a_slug_that_would_not_work_in_an_address_is_refused(api, slug):
    refused = api.post("/teams", f"slug: {slug}\n{TEAM}")
    assert (refused.status_code, "slug" in refused.json()["error"]["message"]) == (400, True)
