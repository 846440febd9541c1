"""Every route of a team, for someone with no right to it."""

import pytest
from django.urls import reverse

from designer import actions
from designer.models import Team
from designer.urls import team_patterns
from tests.designer.teams import desk, empty

VIEWERS_MAY_POST = {"checks", "placeholders", "preview", "duplicate"}
BODY = {"document": empty(), "revision": 1, "keep": "mine", "node": "general"}


def address(pattern, team):
    values = {"number": 1, "key": "1", "extension": "yaml", "person": team.owner_id, "source": team.id}
    return reverse(f"designer:{pattern.name}", args=[team.id, *(values[name] for name in pattern.pattern.converters)])


@pytest.mark.parametrize("who", ["stranger", "staff"])
def test_someone_elses_team_does_not_exist(team, client, request, who):
    client.force_login(request.getfixturevalue(who))
    for pattern in team_patterns:
        answers = [client.get(address(pattern, team)), client.post(address(pattern, team), BODY, "application/json")]
        assert {answer.status_code for answer in answers} - {405} == {404}, pattern.name
    assert team.get_absolute_url() not in client.get("/teams/").text


def test_a_viewer_changes_nothing(team, client, owner, teammate):
    actions.share(team, owner, "teammate")
    client.force_login(teammate)
    for pattern in team_patterns:
        if pattern.name not in VIEWERS_MAY_POST:
            answer = client.post(address(pattern, team), BODY, "application/json")
            assert answer.status_code in (403, 404, 405), pattern.name
    stored = Team.objects.get()
    assert (stored.document, stored.deleted_at, stored.set_aside.count()) == (desk(), None, 0)


def test_a_visitor_is_sent_to_log_in(team, client):
    client.logout()
    for path in ["/teams/", "/teams/new/", *(address(pattern, team) for pattern in team_patterns)]:
        assert client.get(path).url.startswith("/login/"), path
