from django import template
from django.http import HttpRequest

from designer.models import Team
from runs.api.reference import examples
from swarmstudio.web.requests import studio_address

register = template.Library()


@register.simple_tag
def examples_for(request: HttpRequest, team: Team) -> list[examples.Example]:
    return examples.for_team(team, studio_address(request))
