"""For a team's pages: `{% load teams %}`."""

from django import template
from django.http import HttpRequest
from django.utils.html import format_html_join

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
    # An admin may follow the runs of a team that is not shared with them, and nothing else of it.
    if team.owner_id != request.user.pk and not team.shares.filter(user=request.user.pk).exists():
        tabs = {label: tabs[label] for label in ("Runs", "Insights")}
    elif team.observed:
        tabs = {"Overview": f"{home}observed/"} | {label: tabs[label] for label in ("Runs", "Insights")}
    here = request.path
    # A route test has a page of its own when Versions publishes, and the canvas leads to the corrections.
    under = [*tabs.items(), ("Versions", f"{home}routes/tests/"), ("Design", f"{home}routes/")]
    current = next((label for label, url in under if url != home and here.startswith(url.split("?")[0])), None)
    return {"tabs": tabs, "current": "Design" if here == home else current}


@register.inclusion_tag("designer/overwritten.html")
def overwritten_notices(request: HttpRequest, team: Team) -> dict[str, object]:
    drafts = team.set_aside.filter(author=request.user.pk, overwritten_by__isnull=False)
    return {"team": team, "overwritten": drafts.select_related("overwritten_by").defer("document", "typed")[:3]}


@register.filter
def named(message: str) -> str:
    """A check's message, with the names that it has in backticks in bold."""
    pieces = message.split("`")
    return format_html_join("", "{}<b>{}</b>", zip(pieces[::2], [*pieces[1::2], ""], strict=False))
