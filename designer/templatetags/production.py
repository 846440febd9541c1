import shlex
from typing import Any

from django import template
from django.http import HttpRequest

from designer.models import Team
from designer.production.forms import TeamAddressForm
from swarmstudio.engine.graph import Graph
from swarmstudio.web.requests import studio_address

register = template.Library()


@register.simple_tag(takes_context=True)
def team_addresses(context: template.Context, team: Team) -> dict[str, Any]:
    """The newest version counts too: a push leaves it unpublished until its addresses are set."""
    held = list(team.addresses.all())
    levels = [level for v in {team.published, team.versions.first()} if v for level in Graph(v.spec).levels.values()]
    used = {tool.address for level in levels for tool in level.team.tools.values() if tool.address}
    missing = sorted(used - {address.name for address in held})
    form = context.get("address_form") or TeamAddressForm(
        initial={"name": next(iter(missing), "")}, auto_id="address-%s"
    )
    return {"held": held, "missing": missing, "form": form}


@register.simple_tag
def push_command(request: HttpRequest) -> str:
    address = shlex.quote(studio_address(request))
    return f"SWARMSTUDIO_URL={address} swarmstudio push team.yaml --cases cases.yaml --min-pass-rate 0.9"
