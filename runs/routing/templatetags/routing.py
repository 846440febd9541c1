"""For a team's pages: `{% load routing %}`."""

from collections import Counter

from django import template
from django.contrib.auth.models import User

from designer.access import can_edit
from designer.encoder import choice
from designer.models import Team

register = template.Library()


@register.simple_tag
def has_encoder() -> bool:
    return choice.current() is not None


@register.inclusion_tag("routing/removed.html", takes_context=True)
def removed_examples(context: template.Context, team: Team, user: User) -> dict[str, object]:
    removed = list(team.removed_examples.all())
    if not (removed and can_edit(user, team)):
        return {}
    return {
        "team": team,
        "csrf_token": context.get("csrf_token"),
        "count": len(removed),
        "routes": Counter(each.route for each in removed).most_common(5),
        "versions": sorted({number for each in removed for number in each.versions}),
        "last": max(each.id for each in removed),
    }
