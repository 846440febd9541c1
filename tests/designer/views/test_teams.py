from designer import actions, gallery
from designer.access import teams_for
from designer.models import Team
from tests.designer.teams import desk


def test_the_gallery_has_a_picture_of_each_template(client, owner):
    client.force_login(owner)
    page = client.get("/", follow=True)
    assert page.text.count("<svg") == len(gallery.templates())
    assert "You have no teams yet" in page.text


def test_a_template_becomes_a_published_team(client, owner):
    client.force_login(owner)
    answer = client.post("/teams/new/", {"template": "two-languages"})
    team = Team.objects.get()
    assert (answer.url, team.published.spec.entry_name) == (team.get_absolute_url(), "English Agent")
    assert client.post("/teams/new/", {"template": "../nothing"}).status_code == 404


def test_search_wants_every_word_in_the_name_or_description(client, team, owner):
    other = actions.create_team(owner, desk() | {"name": "Support", "description": "Handles 100% of refunds"})

    def found(query):
        return list(client.get("/teams/", {"q": query}).context["page"])

    assert (found(""), found("REFUND support"), found("%")) == ([other, team], [other], [other])
    assert found("refund desk") == found("\0") == []


def test_deleting_a_team_keeps_its_runs_and_can_be_taken_back(client, owner, run_now):
    run = run_now(owner, desk(), "A seat", model="dry-run")
    client.force_login(owner)
    url = run.team.get_absolute_url()
    client.post(f"{url}delete/")
    assert (client.get(url).status_code, client.get(run.get_absolute_url()).status_code) == (404, 200)

    assert "Bring back" in client.get("/teams/").text
    assert client.post(f"{url}undelete/", follow=True).context["team"] == run.team


def test_sharing_is_given_changed_and_taken_away(client, url, team, teammate):
    refused = client.post(f"{url}share/", {"username": "temmate", "access": "edit"})
    assert "Nobody here has the username" in refused.text
    assert 'value="temmate"' in refused.text

    client.post(f"{url}share/", {"username": "teammate", "access": "edit"})
    assert team in teams_for(teammate, edit=True)
    client.post(f"{url}share/", {"username": "teammate", "access": "view"})
    assert (list(teams_for(teammate)), list(teams_for(teammate, edit=True))) == ([team], [])
    client.post(f"{url}share/{teammate.id}/remove/")
    assert not teams_for(teammate).exists()


def test_someone_can_leave_a_team_that_was_shared_with_them(client, url, team, owner, teammate):
    actions.share(team, owner, "teammate")
    client.force_login(teammate)
    assert client.post(f"{url}share/{teammate.id}/remove/").url == "/teams/"
    assert not teams_for(teammate).exists()
