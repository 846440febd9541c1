from runs.access import TeamActor
from runs.actions import delete_run, fork_run
from runs.models import Run
from swarmstudio.engine.forks import Change
from tests.runs.guests.conftest import ask


def test_a_deleted_run_takes_the_forks_that_others_made_and_leaves_its_owners(team, owner, editor, staff):
    run, again = ask(TeamActor(team), "Plantedword."), Change(turn=1, redo=True)
    own, editors = fork_run(run, owner, again), fork_run(run, editor, again)
    fork_run(editors, staff, again)

    delete_run(run, owner)

    assert list(Run.objects.all()) == [own]
