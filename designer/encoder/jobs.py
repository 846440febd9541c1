from designer.encoder import actions
from swarmstudio.jobs.registry import Attempt, job


def _fail(attempt: Attempt, error: str) -> None:
    actions.fail_fetch(error)


@job(actions.FETCH_JOB, retries=(1, 2), gave_up=_fail)
def fetch(attempt: Attempt) -> None:
    actions.finish_fetch(attempt.arguments["admin"])
