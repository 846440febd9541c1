from typing import Any

from django import template

from designer.models import Team
from runs.triggers import cron
from runs.triggers.forms import TriggerForm
from runs.triggers.models import Trigger

register = template.Library()


@register.simple_tag
def triggers_section(team: Team, opened: TriggerForm | None) -> dict[str, Any]:
    """`opened` is a form that is shown open: to edit a trigger, or with its errors."""
    triggers = team.triggers.select_related("last_run").defer("last_run__task", "last_run__output")
    edited = opened.trigger.id if opened else None
    rows = [{"trigger": each, "form": opened if each.id == edited else None, **_times(each)} for each in triggers]
    new = {kind: TriggerForm(Trigger(team=team, kind=kind)) for kind in Trigger.Kind.values}
    if opened and any(row["form"] for row in rows):
        return {"rows": rows, "new": []}
    return {"rows": rows, "new": list((new | {opened.trigger.kind: opened} if opened else new).values())}


def _times(trigger: Trigger) -> dict[str, Any]:
    if not trigger.is_schedule:
        return {}
    times = [] if trigger.paused else cron.next_times(trigger.cron, trigger.timezone)
    return {"words": cron.in_words(trigger.cron), "times": times}
