import pytest
from django.test import Client

from swarmstudio.accounts import tokens

TEAM = """\
name: Pair
nodes:
  a: {prompt: You are a.}
  b: {prompt: You are b.}
edges:
  - {from: a, to: b, when: Always.}
"""
ASKING = "name: Asking\nnodes:\n  person: {kind: human, prompt: Which one?}\n"


class Api:
    """Calls the API in the test's process, as a program with the user's token."""

    def __init__(self, user):
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {tokens.issue(user, 'T')}"})

    def __getattr__(self, method):
        def call(path, body=None, **options):
            sent = {} if method == "get" else {"content_type": "application/json"}
            return getattr(self.client, method)(f"/api/v1{path}", body, **sent, **options)

        return call

    def team(self, text=TEAM):
        return self.post("/teams", text).json()["id"]


def error(response):
    assert response.json().keys() == {"error"}
    return response.status_code, response.json()["error"]["code"]


@pytest.fixture
def api(owner):
    return Api(owner)
