"""Filters for every page: `{% load studio %}`."""

from datetime import datetime

from django import template
from django.utils.html import format_html

from swarmstudio.database import outages
from swarmstudio.web import markup

register = template.Library()
register.filter("markdown", markup.render)


@register.simple_tag
def why_nothing_is_saved() -> str:
    return outage.refusal().message if (outage := outages.blocking_writes()) else ""


@register.filter
def under(path: str, section: str) -> bool:
    return path.startswith(section)


@register.filter
def moment(when: datetime | None) -> str:
    """A time that the browser shows in the reader's own zone."""
    if when is None:
        return "–"
    return format_html('<time datetime="{}">{} UTC</time>', when.isoformat(), f"{when:%Y-%m-%d %H:%M}")


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


@register.filter
def dollars(cost: float | None) -> str:
    if cost is None:
        return "–"
    if 0 < cost < 0.0001:
        return "<$0.0001"
    return f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"
