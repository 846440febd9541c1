"""How evals hear of teams and runs, which know nothing of them."""

import logging

from django.dispatch import receiver

from designer.gallery import Template
from designer.models import Team
from designer.signals import team_created
from runs.evals import actions, tasks
from runs.evals.cases import casefile
from runs.evals.models import Eval
from runs.evals.running import progress
from runs.models import Run
from runs.signals import run_settled, swept

logger = logging.getLogger(__name__)


@receiver(team_created)
def give_a_team_its_templates_cases(team: Team, template: Template | None, **_: object) -> None:
    if template and template.cases:
        actions.add_cases(team, casefile.parse(template.cases))


@receiver(run_settled)
def follow_a_run(run: Run, **_: object) -> None:
    if run.source == "eval":
        for eval_id in run.trials.values_list("eval", flat=True):
            tasks.carry_on(eval_id)


@receiver(swept)
def take_up_what_a_crash_left(**_: object) -> None:
    for eval_id in Eval.objects.filter(progress.unheld()).values_list("id", flat=True):
        try:
            tasks.carry_on(eval_id)
        except Exception:
            # One eval's fault must not keep the others from being taken up.
            logger.exception("Eval %s could not be moved on.", eval_id)
