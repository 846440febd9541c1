import pytest

from designer import actions
from tests.designer.teams import desk


@pytest.fixture
def team(owner, client):
    client.force_login(owner)
    return actions.create_team(owner, desk(), publish=True)


@pytest.fixture
def url(team):
    return team.get_absolute_url()
