from runs.triggers import actions, firing
from swarmstudio.jobs.registry import Attempt, job


def skip_this_time(attempt: Attempt, _: str) -> None:
    firing.fire_due(attempt.key, problem="The studio failed to start the run. Its log has the details.")


@job(actions.FIRE, atomic=True, at_once=1, gave_up=skip_this_time)
def fire(attempt: Attempt) -> None:
    firing.fire_due(attempt.key)
