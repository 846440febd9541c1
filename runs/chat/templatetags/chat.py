import json
from typing import Any

from django import template
from django.http import HttpRequest

from designer.connections import catalog
from designer.models import Team
from designer.readiness import setup_of_team
from runs.chat import budgets, setup_views, visitors
from runs.models import Run
from runs.starting import check_models
from swarmstudio.engine import lint
from swarmstudio.engine.events import RunStarted
from swarmstudio.engine.graph import Graph
from swarmstudio.errors import Refused

register = template.Library()

_TOOL_CANNOT_WORK = ("missing_collection", "missing_server", "missing_address")


@register.simple_tag
def chat_section(request: HttpRequest, team: Team, form: setup_views.ChatForm | str) -> dict[str, Any]:
    chat = setup_views.chat_of(team)
    return {
        "settings": chat,
        "form": form or setup_views.ChatForm(chat),
        "address": setup_views.address_of(request, chat),
        "script": setup_views.script_tag(request, chat),
        "unfilled": visitors.unfilled_inputs(chat),
        "today": budgets.used_today(chat),
        "problem": _why_it_cannot_run(team) if chat.enabled and team.owner_id == request.user.pk else "",
    }


def _why_it_cannot_run(team: Team) -> str:
    """Guests are told only that it cannot, so its owner is told the cause here."""
    if team.published is None:
        return ""
    run = Run(owner=team.owner, team=team, version=team.published, source=budgets.FROM_THE_PAGE, for_team=True)
    start = RunStarted(task="", default_model=catalog.default_model(team.owner))
    try:
        check_models(run, Graph(team.published.spec), start)
    except Refused as refused:
        return refused.message
    if run.dry_run:
        return "It runs on dry-run, so guests get made-up replies. Connect a model."
    # Such a run starts, and its tool then fails.
    problems = lint.check(json.loads(team.published.document), setup_of_team(team))
    return " ".join(problem.message.replace("`", "") for problem in problems if problem.code in _TOOL_CANNOT_WORK)
