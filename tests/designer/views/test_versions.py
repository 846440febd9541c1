import pytest

from designer import actions
from designer.models import Team
from tests.designer.teams import desk, empty


def test_a_version_is_named_and_an_older_one_published_again(client, url, team, owner):
    actions.save_draft(team, owner, desk() | {"name": "Second"}, 1)
    client.post(f"{url}versions/", {"label": "Renamed", "publish": ""})
    assert str(Team.objects.get().published) == "v2 Renamed"

    client.post(f"{url}versions/1/name/", {"label": "The first\0"})
    client.post(f"{url}versions/1/publish/")
    assert str(Team.objects.get().published) == "v1 The first\ufffd"


def test_a_draft_with_errors_is_refused_and_the_typed_name_is_kept(client, url, team, owner):
    actions.save_draft(team, owner, empty(), 1)
    page = client.post(f"{url}versions/", {"label": "My name for it"}).text
    assert "This team cannot run yet." in page
    assert 'value="My name for it"' in page


def test_a_draft_that_a_restore_replaced_can_be_restored_in_its_turn(client, url, team, owner):
    actions.save_draft(team, owner, empty(), 1)
    client.post(f"{url}versions/1/restore/")
    way_back = f"{url}versions/{team.set_aside.get().key}/restore/"
    assert way_back in client.get(f"{url}versions/").text
    client.post(way_back)
    assert Team.objects.get().document == empty()


@pytest.mark.parametrize("key", ["2", "aside-1", "x", "9" * 30])
def test_comparing_with_what_is_not_there_is_a_404(client, url, key):
    assert client.get(f"{url}versions/compare/", {"old": key}).status_code == 404


def test_saving_an_unchanged_draft_under_another_name_keeps_both_names(client, url, team):
    for label in ("First", "Second", "", "First"):
        client.post(f"{url}versions/", {"label": label})
    assert [str(version) for version in team.versions.all()] == ["v2 Second", "v1 First"]


def test_a_page_opened_before_a_colleagues_change_neither_publishes_nor_runs_it(client, url, team, teammate):
    actions.save_draft(team, teammate, desk() | {"description": "Half ty"}, 1)
    for path in ("versions/", "run/"):
        page = client.post(url + path, {"revision": 1, "publish": "", "label": "Typed", "task": "Typed"}).text
        assert "teammate changed this team after you opened it" in page
        assert 'name="revision" value="2"' in page
        assert "Typed" in page
    assert team.versions.count() == 1
