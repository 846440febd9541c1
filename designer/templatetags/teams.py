"""For a team's pages: `{% load teams %}`."""

from django import template
from django.http import HttpRequest

from designer.models import Team

register = template.Library()


@register.inclusion_tag("designer/tabs.html")
def team_tabs(request: HttpRequest, team: Team) -> dict[str, object]:
    home = team.get_absolute_url()
    tabs = {
        "Design": home,
        "Runs": f"/runs/?team={team.id}",
        "Insights": f"{home}insights/",
        "Evals": f"{home}evals/",
        "Versions": f"{home}versions/",
        "YAML": f"{home}yaml/",
        "Use it": f"{home}use/",
    }
    here = request.path
    current = next((label for label, url in tabs.items() if url != home and here.startswith(url.split("?")[0])), None)
    return {"tabs": tabs, "current": "Design" if here == home else current}
