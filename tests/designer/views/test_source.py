import json

import pytest

from designer import actions, gallery
from designer.models import Team
from swarmstudio.engine import teamfile
from tests.designer.teams import desk

TYPED = "# Mine\nname: Typed\nnodes:\n  no: {prompt: Say no.}\nentry: nobody\n"


def test_yaml_is_saved_with_its_comments_and_its_checks_have_lines(client, url):
    page = client.post(f"{url}yaml/", {"text": TYPED.replace("\n", "\r\n"), "revision": 1}, follow=True)
    assert list(Team.objects.get().document["nodes"]) == ["no"]
    assert (page.context["text"], page.context["notes"][0].line) == (TYPED, 5)


def test_a_change_on_the_canvas_shows_in_the_yaml(client, url, team, owner):
    client.post(f"{url}yaml/", {"text": TYPED, "revision": 1})
    actions.save_draft(team, owner, desk(), 2)
    assert teamfile.load(client.get(f"{url}yaml/").context["text"]) == desk()


def test_text_that_is_not_yaml_is_kept_on_the_page_and_not_saved(client, url):
    page = client.post(f"{url}yaml/", {"text": "name: A\nnodes: a: b\n", "revision": 1})
    assert (page.context["text"], page.context["notes"][0].line) == ("name: A\nnodes: a: b\n", 2)
    assert Team.objects.get().document == desk()


def test_stale_yaml_overwrites_only_when_asked_to_and_sets_the_other_draft_aside(client, url, team, teammate):
    actions.save_draft(team, teammate, desk() | {"name": "Theirs"}, 1)
    page = client.post(f"{url}yaml/", {"text": TYPED, "revision": 1})
    assert (page.context["text"], page.context["conflict"], Team.objects.get().name) == (TYPED, True, "Theirs")

    client.post(f"{url}yaml/", {"text": TYPED, "revision": 1, "overwrite": ""})
    assert Team.objects.get().name == "Typed"
    assert "Theirs" in team.set_aside.get().document


@pytest.mark.parametrize("extension", ["yaml", "json"])
def test_an_export_reads_back_as_the_same_team(client, team, owner, extension):
    odd = {"name": "Odd", "nodes": {"10": {"prompt": " a\n\n b: c \n"}, "no": {}, "2": {}, "__proto__": {}}}
    for document in [odd, *(template.document for template in gallery.templates())]:
        exported = client.get(f"{actions.create_team(owner, document).get_absolute_url()}export.{extension}")
        assert json.dumps(teamfile.load(exported.text)) == json.dumps(document)


def test_exports_are_downloads_named_after_the_team(client, url, team, owner):
    actions.save_draft(team, owner, desk() | {"name": 'My "desk"\r\n/..'}, 1)
    for extension in ("yaml", "json", "svg", "mmd"):
        exported = client.get(f"{url}export.{extension}")
        assert exported["Content-Disposition"] == f'attachment; filename="my-desk.{extension}"'
        assert "flight" in exported.text
    assert teamfile.load(client.get(f"{url}export.yaml?version=1").text) == desk()


def test_stale_yaml_is_merged_with_a_change_to_another_node_and_both_keep_their_comments(client, url, team, teammate):
    opened = client.get(f"{url}yaml/").context
    theirs = opened["text"].replace("  flight:", "  # Theirs\n  flight:").replace("Books seats.", "Sells seats.")
    actions.save_draft(team, teammate, teamfile.load(theirs), 1, theirs)
    mine = "# Mine\n" + opened["text"].replace("Plans trips.", "Plans tours.")

    page = client.post(f"{url}yaml/", {"text": mine, "revision": 1, "base": opened["base"]}, follow=True)

    assert page.context["text"] == "# Mine\n" + theirs.replace("Plans trips.", "Plans tours.")
    assert "together with the other changes" in page.text
    assert not team.set_aside.exists()


def test_a_draft_that_is_set_aside_comes_back_with_its_comments(client, url, team, owner, teammate):
    actions.save_draft(team, teammate, teamfile.load(TYPED), 1, TYPED)
    actions.replace_draft(team, owner, desk(), "# Another\n" + teamfile.dump(desk()))
    client.post(f"{url}versions/{team.set_aside.get().key}/restore/")
    assert client.get(f"{url}yaml/").context["text"] == TYPED


@pytest.mark.parametrize("may_view", [True, False])
def test_yaml_typed_before_the_right_to_edit_ended_is_handed_back(client, url, team, owner, teammate, may_view):
    if may_view:
        actions.share(team, owner, "teammate")
    client.force_login(teammate)
    page = client.post(f"{url}yaml/", {"text": TYPED, "revision": 1})
    assert (page.status_code, TYPED in page.text, "Desk" in page.text) == (404, True, False)
    assert Team.objects.get().document == desk()


def test_a_viewer_reads_exports_and_copies_the_version_that_they_would_run(client, url, team, owner, teammate):
    actions.share(team, owner, "teammate")
    actions.save_draft(team, owner, desk() | {"description": "Unpublished"}, 1)
    client.force_login(teammate)
    for path in ("", "draft/", "yaml/", "export.yaml", "export.json"):
        page = client.get(url + path).text
        assert ("You book seats." in page, "Unpublished" in page) == (True, False), path
    assert actions.duplicate(team, teammate).document == desk() | {"name": "Desk (copy)"}

    actions.publish(team, owner)
    refused = client.post(f"{url}run/", {"task": "Hi", "version": 1}, "application/json")
    assert (refused.status_code, "now v2" in refused.text) == (409, True)
