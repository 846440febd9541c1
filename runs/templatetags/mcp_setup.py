import json

from django import template
from django.http import HttpRequest

from designer.models import Team
from swarmstudio.web.requests import studio_address

register = template.Library()


@register.simple_tag
def mcp_setup(request: HttpRequest, team: Team) -> str:
    """The entry for an editor's list of MCP servers."""
    url = f"{studio_address(request)}/mcp?team={team.slug_or_id}"
    server = {"type": "http", "url": url, "headers": {"Authorization": "Bearer YOUR_TOKEN"}}
    return json.dumps({"mcpServers": {team.slug or "swarmstudio": server}}, indent=2)
