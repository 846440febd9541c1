import pytest

from designer.actions import create_team

BRIEFER = {
    "name": "Briefer",
    "model": "dry-run",
    "inputs": {"topic": {"ask": "What about?", "default": "anything"}},
    "nodes": {"a": {"prompt": "You write about {topic}."}},
}


@pytest.fixture
def team(owner):
    return create_team(owner, BRIEFER, publish=True)


@pytest.fixture
def add(client, owner, team):
    client.force_login(owner)
    return lambda **body: client.post(f"/api/v1/teams/{team.id}/triggers", body, "application/json")
