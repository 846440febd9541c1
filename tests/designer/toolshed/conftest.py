import pytest

from designer import actions as teams
from designer.toolshed.actions import save_secret
from tests.designer.toolshed.teams import KEY, orders_team


@pytest.fixture
def team(owner, teammate):
    """The owner's alone, published. Both users have the secret that it names."""
    save_secret(owner, "KEY", "api.test", KEY)
    save_secret(teammate, "KEY", "api.test", "the-teammates-value")
    return teams.create_team(owner, orders_team(), publish=True)
