"""What the sections of Use it about tokens, secrets and guests show."""

import json
import shlex
from typing import Any

from django import template
from django.template import Context

from designer.models import Team
from designer.toolshed import consent
from designer.toolshed.forms import SecretForm
from runs.guests.views import EraseForm, TeamTokenForm
from swarmstudio.web.requests import studio_address

register = template.Library()


@register.simple_tag
def blank_token_form() -> TeamTokenForm:
    return TeamTokenForm(auto_id="token-%s")


@register.simple_tag
def agreement_url(team: Team) -> str:
    """Where the owner agrees to the published tools, while the team's runs wait for that."""
    is_needed = team.published is not None and consent.is_needed(team.owner, team.published, for_team=True)
    return consent.page_url(team.published) if team.published and is_needed else ""


@register.simple_tag(takes_context=True)
def team_secrets(context: Context, team: Team) -> dict[str, Any]:
    held = list(team.secrets.all())
    used = {name for use in consent.uses_in(team.published) for name in use.secrets} if team.published else set()
    missing = sorted(used - {secret.name for secret in held})
    suggested = {"name": missing[0]} if missing else {}
    form = context.get("secret_form") or SecretForm(auto_id="secret-%s", initial=suggested)
    return {"held": held, "missing": missing, "form": form}


@register.simple_tag(takes_context=True)
def team_guests(context: Context, team: Team) -> dict[str, Any]:
    inputs = {name: about or name for name, about in team.published_inputs.items()}
    body = json.dumps({"guest": "customer-42"} | ({"inputs": inputs} if inputs else {}), ensure_ascii=False)
    address = f"{studio_address(context['request'])}/api/v1/teams/{team.slug_or_id}/guest-tokens"
    lines = [f"curl {shlex.quote(address)}", '-H "Authorization: Bearer $TEAM_TOKEN"']
    lines += ['-H "Content-Type: application/json"', f"-d {shlex.quote(body)}"]
    return {"example": " \\\n  ".join(lines), "form": context.get("erase_form") or EraseForm(auto_id="erase-%s")}
