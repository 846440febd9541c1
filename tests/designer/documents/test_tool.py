import json

import pytest

from designer import actions as teams
from designer.documents import actions
from designer.documents.library import TeamLibrary
from designer.readiness import setup_for
from runs.store import log
from swarmstudio.engine import lint
from swarmstudio.engine.ports import ToolError
from swarmstudio.errors import Refused
from tests.designer.documents.library import collection_of
from tests.support.documents import pdf
from tests.support.model_server import Say, call

pytestmark = pytest.mark.django_db(transaction=True)

DESK = {
    "name": "Desk",
    "nodes": {"desk": {"prompt": "You help.", "tools": ["search"]}},
    "tools": {"search": {"kind": "documents", "collection": "Help"}},
}


def test_a_run_searches_what_is_attached_until_it_is_taken_away(owner, teammate, run_now, model_server):
    team = teams.create_team(owner, DESK, publish=True)
    teams.share(team, owner, "teammate", can_edit=True)
    collection = collection_of(teammate, {"terms.pdf": pdf("Hello", "Repairs are free.")})
    collection_of(owner, {"private.md": "Repairs cost us a lot."})
    assert [problem.code for problem in lint.check(DESK, setup_for(owner, team))] == ["missing_collection"]
    actions.attach(collection, teammate, team)
    assert lint.check(DESK, setup_for(owner, team)) == []

    def answer(seen):
        results = sum(message["role"] == "tool" for message in seen.messages)
        if results == 1:
            teams.unshare(team, owner, teammate)
        return Say("", call("search", query="repair")) if results < 2 else "Done."

    model_server.connect(default=True)
    model_server.answer(answer)
    run = run_now(owner, team.published)

    first, second = (event for event in log.read(run.id) if event.type == "tool_finished")
    (passage,) = json.loads(first.result)["passages"]
    assert (passage["document"], passage["page"], passage["text"]) == ("terms.pdf", 2, "Repairs are free.")
    assert second.error
    assert "No collection named “Help” is attached" in second.result


def test_only_its_owner_attaches_it_and_a_copy_of_the_team_gets_only_the_copiers(owner, teammate):
    team, collection = teams.create_team(owner, DESK, publish=True), collection_of(owner, {"a.md": "Kettles"})
    teams.share(team, owner, "teammate", can_edit=True)
    actions.share(collection, owner, "teammate", can_edit=True)
    with pytest.raises(Refused, match="Only owner"):
        actions.attach(collection, teammate, team)
    actions.attach(collection, owner, team)
    with pytest.raises(Refused, match="already has a collection named"):
        actions.attach(collection_of(teammate, {}), teammate, team)

    assert len(TeamLibrary(teams.duplicate(team, owner).id)._search("Help", "kettle")) == 1
    with pytest.raises(ToolError):
        TeamLibrary(teams.duplicate(team, teammate).id)._search("Help", "kettle")


def test_renaming_a_collection_breaks_no_team_and_takes_no_others_place(owner, teammate):
    team, collection = teams.create_team(owner, DESK, publish=True), collection_of(owner, {"a.md": "Kettles"})
    actions.attach(collection, owner, team)
    actions.attach(collection_of(owner, {"b.md": "Kettles"}, "Manuals"), owner, team)
    with pytest.raises(Refused, match="Only owner"):
        actions.rename_collection(collection, teammate, "Mine")

    for name in ("Support", "Manuals"):
        actions.rename_collection(collection, owner, name)

    assert lint.check(DESK, setup_for(owner, team)) == []
    for library in (TeamLibrary(team.id), TeamLibrary(teams.duplicate(team, owner).id)):
        assert [library._search(name, "kettle")[0].document for name in ("Help", "Manuals")] == ["a.md", "b.md"]
    with pytest.raises(Refused, match="already has a collection named"):
        actions.attach(collection_of(owner, {}), owner, team)
