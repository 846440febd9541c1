"""Who may see, change and run a team. A team that is not yours does not exist."""

import json
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import Http404

from designer.models import Document, Share, Team, Version
from swarmstudio.database.prepared import first, prepared
from swarmstudio.engine import teamfile
from swarmstudio.errors import Refused
from swarmstudio.text import storable


def teams_for(user: User | int, edit: bool = False, observed: bool = False) -> QuerySet[Team]:
    """The user's own teams and those shared with them, less the deleted ones.

    Almost nothing can be done with an observed team, so those are left out unless `observed` asks for them too.
    """
    shares = Share.objects.filter(user=user, can_edit=True) if edit else Share.objects.filter(user=user)
    teams = Team.objects.filter(Q(owner=user) | Q(id__in=shares.values("team")), deleted_at=None)
    return teams if observed else teams.filter(observed=False)


def id_of(name: UUID | str) -> UUID:
    """From a team's id or slug, whoever asks. For an unknown slug, an id that no team has."""
    try:
        return UUID(str(name))
    except ValueError:
        slugged = Team.objects.exclude(slug="").filter(slug=storable(str(name)))
        return slugged.values_list("id", flat=True).first() or UUID(int=0)


def team_or_404(user: User, id: UUID | str, edit: bool = False, observed: bool = False) -> Team:
    """`id` may be a slug. An observed team is refused, unless `observed` says that it will do."""
    team = first(_team(user.id, id_of(id), edit=edit))
    if team is None:
        raise Http404("There is no such team.")
    if team.observed and not observed:
        message = "This team is a program that runs elsewhere, so it is read-only here. You can make a team of it."
        raise Refused(message, 409, "observed")
    return team


@prepared
def _team(user_id: int, id: UUID, *, edit: bool) -> QuerySet[Team]:
    return teams_for(user_id, edit, observed=True).select_related("published").filter(id=id)


def can_edit(user: User, team: Team) -> bool:
    if team.observed:
        return False
    return team.owner_id == user.id or team.shares.filter(user=user, can_edit=True).exists()


@dataclass(frozen=True)
class SeenTeam:
    document: Document
    typed: str = ""  # as `Team.typed`
    version: Version | None = None  # none for the draft

    @property
    def yaml(self) -> str:
        return self.typed or teamfile.dump(self.document)


def seen_by(user: User, team: Team) -> SeenTeam:
    """The team that this user would run: the draft for an editor, and else the published version, if there is one."""
    if team.published is None or can_edit(user, team):
        return SeenTeam(team.document, team.typed)
    text = team.published.document
    return SeenTeam(json.loads(text), team.typed if text == team.draft else "", team.published)


def versions_for(user: User, team: Team) -> QuerySet[Version]:
    """What the user may run: any version for an editor, and else the published one."""
    return team.versions.all() if can_edit(user, team) else team.versions.filter(id=team.published_id or 0)


def version_or_404(team: Team, number: int) -> Version:
    version = team.versions.filter(number=number).first()
    if version is None:
        raise Http404(f"This team has no version {number}.")
    return version


def published_version(team: Team) -> Version:
    if team.published is None:
        message = f"This team has no published version yet. {team.owner} or an editor can publish it."
        raise Refused(message, 409, "not_published")
    team.published.team = team
    return team.published


def version_to_run(user: User, team: Team, number: int | None) -> Version:
    """With no number, the published one: programs never get a half-typed draft."""
    if number is None:
        return published_version(team)
    version = version_or_404(team, number)
    if not versions_for(user, team).filter(id=version.id).exists():
        raise Refused("You may only view this team, so you can run only its published version.", 403, "forbidden")
    return version
