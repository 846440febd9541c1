import asyncio
from uuid import UUID

from designer import gallery
from designer.models import Team
from runs.actions import delete_run
from runs.evals import actions, case_files
from runs.evals.cases import casefile
from runs.evals.models import Eval
from runs.evals.running import judging, progress
from runs.models import Run
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.jobs.registry import Attempt, TryAgain, job, periodic

POLL_SECONDS = 0.1


@job("evals.add_template_cases", atomic=True)
def add_template_cases(attempt: Attempt) -> None:
    team = Team.objects.get(id=attempt.key)
    if template := gallery.find(team.template):
        actions.add_cases(team, casefile.parse(template.cases))


@job(actions.DELETE_RUN)
def delete_run_of_erased_case(attempt: Attempt) -> None:
    for run in Run.objects.brief().filter(id=attempt.key):
        if not run.finished:
            raise TryAgain("It has been told to stop, and has not ended yet.")
        delete_run(run, None)


@periodic("evals.case_files", seconds=600)
def release_files_of_ended_evals() -> None:
    case_files.release_all()


def _stop(attempt: Attempt, _: str) -> None:
    for evaluation in Eval.objects.filter(id=attempt.key):
        actions.stop_eval(
            evaluation, evaluation.owner, "The studio kept failing to carry it on; its log has the cause."
        )


@job(progress.JOB, at_once=8, gave_up=_stop)
async def run_eval(attempt: Attempt) -> None:
    """An eval is one job from its start to its end, so the job's lease covers its judge too."""
    eval_id = UUID(attempt.key)
    async with asyncio.TaskGroup() as group:
        judge = group.create_task(_keep_judging(eval_id))
        while await retry_during_outage(progress.advance, eval_id):
            await _until_it_can_advance(eval_id)
        judge.cancel()


async def _until_it_can_advance(eval_id: UUID) -> None:
    while True:
        await asyncio.sleep(POLL_SECONDS)
        if await retry_during_outage(progress.can_advance, eval_id):
            return


async def _keep_judging(eval_id: UUID) -> None:
    while True:
        if not await judging.judge_next(eval_id):
            await asyncio.sleep(2 * POLL_SECONDS)
