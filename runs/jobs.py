from runs import actions
from swarmstudio.engine.ports import Stop
from swarmstudio.jobs.registry import Attempt, job


@job("runs.stop_for_deactivation", atomic=True)
def stop_for_deactivation(attempt: Attempt) -> None:
    actions.stop_runs_of(int(attempt.key), Stop(message="The run was stopped, because its owner was deactivated."))
