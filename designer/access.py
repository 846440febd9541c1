"""Who may see and change a team. A team that is not yours does not exist."""

from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import Http404

from designer.models import Share, Team


def teams_for(user: User, edit: bool = False) -> QuerySet[Team]:
    """The user's own teams and those shared with them, less the deleted ones."""
    shares = Share.objects.filter(user=user, can_edit=True) if edit else Share.objects.filter(user=user)
    return Team.objects.filter(Q(owner=user) | Q(id__in=shares.values("team")), deleted_at=None)


def team_or_404(user: User, id: UUID | str, edit: bool = False) -> Team:
    try:
        return teams_for(user, edit).get(id=id)
    except (Team.DoesNotExist, ValidationError):
        raise Http404("There is no such team.") from None


def can_edit(user: User, team: Team) -> bool:
    return team.owner_id == user.id or team.shares.filter(user=user, can_edit=True).exists()
