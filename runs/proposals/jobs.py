from uuid import UUID

from runs.proposals import actions, writing
from swarmstudio.jobs.registry import Attempt, job


def _fail(attempt: Attempt, _: str) -> None:
    writing.fail(UUID(attempt.key), ["The studio failed to carry it out; its log has the cause."])


@job(actions.JOB, retries=(1,), gave_up=_fail)
async def write_proposal(attempt: Attempt) -> None:
    await writing.write(UUID(attempt.key))
