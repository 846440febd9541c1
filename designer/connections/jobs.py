from designer.connections import pulls
from swarmstudio.jobs.registry import Attempt, job


def _fail(attempt: Attempt, error: str) -> None:
    pulls.fail(int(attempt.key), error)


@job(pulls.JOB, retries=(1, 2, 4), gave_up=_fail)
async def pull(attempt: Attempt) -> None:
    await pulls.download(int(attempt.key))
