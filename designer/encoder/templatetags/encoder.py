from typing import Any

from django import template

from designer.connections import catalog
from designer.encoder import choice
from designer.encoder.models import BUILT_IN
from swarmstudio.encoders import built_in

register = template.Library()


@register.inclusion_tag("encoder/card.html", takes_context=True)
def encoder_card(context: template.Context) -> dict[str, Any]:
    stored, is_fetched = choice.stored(), choice.built_in().is_fetched
    listed = [name for name in catalog.model_choices() if "embed" in name.partition("/")[2].lower()]
    return {
        "user": context["user"],
        "csrf_token": context.get("csrf_token"),
        "stored": stored,
        "is_usable": is_fetched if stored.name == BUILT_IN else choice.current() is not None,
        "is_fetched": is_fetched,
        "not_installed": "" if built_in.is_installed() else built_in.NOT_INSTALLED,
        "megabytes": built_in.DOWNLOAD_MEGABYTES,
        "choices": [BUILT_IN] * is_fetched + listed,
    }
