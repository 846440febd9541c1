"""The Use it tab. Its sections are listed in its template."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from designer.access import can_edit, team_or_404
from designer.actions import require_owner
from designer.models import Team
from swarmstudio.accounts.access import UserRequest


@require_safe
def page(request: UserRequest, team_id: UUID) -> HttpResponse:
    return render_page(request, team_or_404(request.user, team_id))


def render_page(request: UserRequest, team: Team, status: int = 200, **extra: Any) -> HttpResponse:
    """`extra` is for a section to show: a form with its errors, or a token that is shown once."""
    rights = {"can_edit": can_edit(request.user, team), "is_owner": team.owner_id == request.user.id}
    return render(request, "api/use.html", {"team": team, **rights, **extra}, status=status)


def back_to(team: Team, section: str) -> HttpResponse:
    return redirect(f"{team.get_absolute_url()}use/#{section}")


def owned_team(request: UserRequest, team_id: UUID) -> Team:
    """Only its owner manages what lets others run a team."""
    team = team_or_404(request.user, team_id)
    require_owner(team, request.user, "decide who else may use")
    return team
