import json

import pytest

from designer import actions, gallery
from designer.access import teams_for
from designer.models import Team
from swarmstudio.errors import Refused
from tests.designer.teams import desk, empty


@pytest.fixture
def team(owner):
    return actions.create_team(owner, desk())


def test_a_draft_keeps_the_order_of_its_nodes_and_loses_only_unstorable_characters(team, owner):
    actions.save_draft(team, owner, {"name": "A\0\ud800", "nodes": {"zeta": {}, "10": {}, "2": {}}}, team.revision)
    stored = Team.objects.get()
    assert (stored.name, list(stored.document["nodes"])) == ("A\ufffd\ufffd", ["zeta", "10", "2"])


def test_a_save_from_an_old_revision_is_refused_and_names_who_saved(team, owner, teammate):
    stale = Team.objects.get()
    actions.save_draft(team, teammate, desk() | {"name": "Theirs"}, 1)
    with pytest.raises(Refused, match="teammate changed this team") as refused:
        actions.save_draft(stale, owner, desk() | {"name": "Mine"}, 1)
    assert (refused.value.status, Team.objects.get().name) == (409, "Theirs")


def test_a_save_that_is_sent_twice_is_no_conflict(team, owner):
    for _ in range(2):
        actions.save_draft(team, owner, empty(), 1)
    assert team.revision == 2


@pytest.mark.parametrize(
    ("value", "cause"),
    [("x" * 2_000_000, "2 MB"), (float("inf"), "infinite"), (json.loads("[" * 200 + "]" * 200), "nested")],
    ids=["large", "infinite", "deep"],
)
def test_a_draft_that_cannot_be_stored_is_refused_with_the_cause(team, owner, value, cause):
    with pytest.raises(Refused, match=cause):
        actions.save_draft(team, owner, desk() | {"description": value}, 1)
    assert Team.objects.get().document == desk()


def test_freezing_reuses_an_identical_version_and_publishes_nothing(team, owner):
    first = actions.freeze(team, owner)
    reordered = actions.freeze(team, owner, desk() | {"nodes": dict(reversed(desk()["nodes"].items()))})
    assert (first.number, reordered.number, actions.freeze(team, owner).number) == (1, 2, 1)
    assert (first.spec.entry_name, reordered.spec.entry_name) == ("general", "flight")
    assert Team.objects.get().published is None


def test_errors_block_a_version_and_never_a_save(team, owner):
    actions.save_draft(team, owner, desk() | {"entry": "nobody"}, 1)
    with pytest.raises(Refused, match="no node called `nobody`"):
        actions.publish(team, owner)
    assert not team.versions.exists()


def test_a_team_that_cannot_be_published_is_not_made(owner):
    with pytest.raises(Refused):
        actions.create_team(owner, empty(), publish=True)
    assert not Team.objects.exists()


def test_a_published_version_does_not_follow_the_draft(team, owner):
    actions.publish(team, owner)
    actions.save_draft(team, owner, empty(), 1)
    assert Team.objects.get().published.spec.name == "Desk"


def test_restoring_sets_aside_a_draft_that_no_version_holds(team, owner):
    version = actions.freeze(team, owner)
    actions.save_draft(team, owner, empty(), 1)
    actions.restore(team, owner, version)
    assert team.document == desk()

    actions.restore(team, owner, team.set_aside.get())
    assert (team.document, team.set_aside.count()) == (empty(), 1)


def test_a_copy_belongs_to_whoever_made_it_and_is_shared_with_nobody(team, owner, teammate):
    actions.share(team, owner, "teammate")
    copy = actions.duplicate(team, teammate)
    assert (copy.owner, copy.document) == (teammate, desk() | {"name": "Desk (copy)"})
    assert copy not in teams_for(owner)


def test_only_the_owner_shares_or_deletes(team, owner, teammate, stranger):
    actions.share(team, owner, "teammate", can_edit=True)
    with pytest.raises(Refused, match="Only owner"):
        actions.share(team, teammate, "stranger")
    with pytest.raises(Refused, match="Only owner"):
        actions.delete_team(team, teammate)
    assert (list(teams_for(teammate, edit=True)), list(teams_for(stranger))) == ([team], [])


def test_a_new_team_has_its_templates_name_and_cases(owner):
    template = gallery.find("travel-desk")
    team = actions.create_team(owner, template.document, template=template)
    assert (team.template, team.cases.count()) == ("travel-desk", len(template.cases))
