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
