from designer.actions import create_team, publish, save_draft
from runs.api.mcp import tools
from swarmstudio.engine import teamfile

SOLO = {"name": "Solo", "nodes": {"solo": {"prompt": "Answer."}}}


def listed(user):
    return [(tool.name, tool.title) for tool in tools.listing(tools.offered(user, []), None).tools]


def test_listing_again_parses_no_team_and_follows_what_is_published(owner, monkeypatch):
    team = create_team(owner, SOLO, publish=True)
    first = listed(owner)
    with monkeypatch.context() as patched:
        patched.delattr(teamfile, "parse")
        assert listed(owner) == first == [(f"solo_{team.id.hex[:12]}", "Solo")]
    save_draft(team, owner, SOLO | {"name": "Duo"}, team.revision)
    publish(team, owner)
    assert listed(owner) == [(f"duo_{team.id.hex[:12]}", "Duo")]
