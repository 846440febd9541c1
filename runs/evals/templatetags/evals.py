"""For the pages of evals and insights: `{% load evals %}`."""

from django import template
from django.contrib.auth.models import User

from designer.access import can_edit, teams_for
from designer.models import Team
from runs.evals.cases import checks
from runs.evals.cases.case import Case
from runs.evals.reports import rates
from runs.models import Run

register = template.Library()
register.filter("percent", rates.percent)

_OTHER_CHECKS = {"completed": "Completes", "answers": "Answers", "rubric": "Rubric"}


@register.filter
def check_label(key: str) -> str:
    return checks.CHECKS[key].label if key in checks.CHECKS else _OTHER_CHECKS[key]


@register.filter
def checks_of(case: Case) -> list[tuple[str, str]]:
    """The label and the value of each check that the case sets."""
    asked = checks.asked(case) | ({"rubric": case.rubric} if case.rubric else {})
    return [(check_label(key), _value(key, value)) for key, value in asked.items()]


@register.filter
def may_become_a_case(run: Run, user: User) -> bool:
    return teams_for(user, edit=True).filter(id=run.team_id).exists()


@register.filter
def may_edit(user: User, team: Team) -> bool:
    return can_edit(user, team)


def _value(key: str, value: object) -> str:
    if value is True:
        return ""
    text = ", ".join(value) if isinstance(value, list) else str(value)
    return text.replace(" -> ", " → ") if key in ("route", "handoffs") else text
