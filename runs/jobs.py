from uuid import UUID

from django.contrib.auth.models import User

from designer.connections import catalog
from runs import actions, spend
from runs.models import Run
from runs.store import files
from runs.worker import rights
from swarmstudio.engine.ports import Stop
from swarmstudio.errors import Refused
from swarmstudio.jobs.registry import Attempt, job, periodic


@job("runs.stop_for_deactivation", atomic=True)
def stop_for_deactivation(attempt: Attempt) -> None:
    actions.stop_runs_of(int(attempt.key), Stop(message="The run was stopped, because its owner was deactivated."))


@job("runs.stop_without_team", atomic=True)
def stop_without_team(attempt: Attempt) -> None:
    """After a team is deleted or unshared. No worker looks at a waiting run, so none would notice."""
    unfinished = list(Run.objects.on_workers().filter(team=UUID(attempt.key)).values_list("id", flat=True))
    for run_id, why in sorted(rights.stops(unfinished).items()):
        actions.stop(run_id, why)


# Not atomic: that would lock the job before the run's lease, and a worker that adds the job holds the lease first.
@job("runs.expire_approval")
def expire_approval(attempt: Attempt) -> None:
    run_id, question = attempt.key.split()
    actions.expire_approval(UUID(run_id), question)


@job("runs.require_room_under_cap", atomic=True)
def require_room_under_cap(attempt: Attempt) -> None:
    user = User.objects.get(id=int(attempt.key))
    if why := spend.past_cap(user.id, catalog.monthly_cap(user)):
        raise Refused(why)


@job("runs.charge", atomic=True)
def charge(attempt: Attempt) -> None:
    user, dollars = attempt.key.split()
    spend.charge(int(user), float(dollars))


periodic("runs.delete_unused_files", seconds=3600)(files.delete_unused)
