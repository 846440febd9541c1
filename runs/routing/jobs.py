from uuid import UUID

from runs.routing import corrections, route_tests
from runs.routing.models import RouteTest
from swarmstudio.jobs.registry import Attempt, job


@job("routing.forget_run", atomic=True)
def forget_run(attempt: Attempt) -> None:
    corrections.forget_run(attempt.key)


def _stop(attempt: Attempt, _: str) -> None:
    for test in RouteTest.objects.filter(id=attempt.key):
        route_tests.stop(test, "The studio failed to carry it out; its log has the cause.")


@job(route_tests.JOB, retries=(1, 2), gave_up=_stop)
async def run_route_test(attempt: Attempt) -> None:
    await route_tests.carry_out(UUID(attempt.key))
