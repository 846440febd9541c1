import pytest

from designer.models import Team
from runs.traces import actions
from swarmstudio.engine import lint
from tests.runs.traces.spans import agent, chat, flatten, workflow

pytestmark = pytest.mark.slow


def test_a_team_made_from_a_nested_one_has_no_model_without_a_connection(program, owner):
    own_turn = {"swarmstudio.turn": 1, "swarmstudio.turn.outcome": "reply"}
    program.send(flatten(workflow(0, 3, agent("content/writer", 1, 2, chat(1, 2, "Written."), **own_turn))))

    team, _ = actions.make_team(Team.objects.get(observed=True), owner)

    assert team.document["nodes"]["content"]["nodes"]["writer"] == {"prompt": "You help."}
    assert lint.errors(lint.check(team.document)) == []
