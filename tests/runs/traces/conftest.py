import pytest
from django.test import Client

from swarmstudio.accounts import tokens
from tests.runs.traces.spans import request


class Sender:
    """A program with the user's token, in the test's process."""

    def __init__(self, user):
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {tokens.issue(user, 'T')}"})

    def post(self, body, content_type="application/x-protobuf", **headers):
        return self.client.post("/v1/traces", body, content_type, headers=headers)

    def send(self, spans, service="shop"):
        response = self.post(request(spans, service))
        assert (response.status_code, response.content) == (200, b"")

    def get(self, path):
        response = self.client.get(f"/api/v1{path}")
        assert response.status_code == 200, response.text
        return response.json()


@pytest.fixture
def program(owner, settings):
    settings.MAX_REQUESTS_A_SECOND = 100_000
    return Sender(owner)
