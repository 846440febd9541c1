import pytest

from designer import actions as teams
from designer.toolshed import consent
from designer.toolshed.actions import allow_host
from designer.toolshed.trial import try_tool
from swarmstudio.errors import Refused
from tests.designer.toolshed.teams import KEY, orders_team, orders_tool

DOUBLE = {"kind": "python", "code": "n * 2", "parameters": {"type": "object", "properties": {"n": {"type": "integer"}}}}


def test_tool_is_really_called_with_checked_arguments(owner, team):
    assert try_tool(owner, team, "double", DOUBLE, {"n": 21}).text == "42"
    assert try_tool(owner, team, "run_python", None, {"code": "1 + 1"}).text == "2"
    misfit = try_tool(owner, team, "double", DOUBLE, {"n": "x"})
    assert not misfit.ok
    assert "integer" in misfit.text


@pytest.mark.parametrize(
    ("document", "cause"),
    [({"kind": "http"}, "url: Field required"), ({}, "kind"), ({**DOUBLE, "parameters": {"type": 3}}, "JSON Schema")],
)
def test_half_typed_tool_is_refused_with_the_cause(owner, team, document, cause):
    with pytest.raises(Refused, match=cause):
        try_tool(owner, team, "draft", document, {})


def test_address_rules_and_redaction_apply(owner, team, website):
    website.serve("/", lambda request: request.headers["X-Key"])
    assert "allowed hosts" in try_tool(owner, team, "orders", orders_tool(website.url()), {}).text
    allow_host("api.test")
    assert try_tool(owner, team, "orders", orders_tool(website.url()), {}).text == "[secret KEY]"
    assert [request.headers["X-Key"] for request in website.requests] == [KEY]


def test_tool_of_a_shared_team_gets_secrets_only_by_consent(owner, team, website):
    allow_host("api.test")
    teams.share(team, owner, "teammate", can_edit=True)
    tool = orders_tool(website.url())
    with pytest.raises(consent.ConsentNeeded, match=f"method: GET\nurl: {website.url()}"):
        try_tool(owner, team, "orders", tool, {})
    assert website.requests == []
    assert try_tool(owner, team, "orders", tool, {}, agreed=True).ok
    assert try_tool(owner, team, "orders", tool, {}).ok
    with pytest.raises(consent.ConsentNeeded):
        try_tool(owner, team, "orders", {**tool, "method": "DELETE"}, {})


def test_consent_to_a_version_covers_trying_its_tools(owner, team, website):
    allow_host("api.test")
    teams.share(team, owner, "teammate", can_edit=True)
    consent.agree(owner, teams.freeze(team, owner, orders_team(url=website.url())))
    assert try_tool(owner, team, "orders", orders_tool(website.url()), {}).ok
