"""What is set up in this studio for a user, as the checks need to know it."""

from dataclasses import replace
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from designer.connections import catalog
from designer.documents.access import names_in
from designer.documents.models import TeamCollection
from designer.encoder import choice
from designer.models import Document, Share, Team
from designer.toolshed import supply
from designer.toolshed.models import addresses_of
from swarmstudio import plugins
from swarmstudio.database.prepared import prepared
from swarmstudio.engine import lint, spec, teamfile
from swarmstudio.errors import Refused

ERRORS_NAMED = 3


def setup_for(user: User, team: Team | None = None) -> lint.Setup:
    return lint.Setup(
        members=frozenset(_members(team.id, team.owner_id)) if team else None,
        collections=frozenset(_collections(team.id)) if team else None,
        addresses=frozenset(addresses_of(team.id)) if team else None,
        connections=frozenset(catalog.connection_names()),
        secrets=frozenset(supply.secret_names(user)),
        servers=frozenset(supply.server_names(user)),
        plugin_tools=frozenset(plugins.tool_names()),
        encoder=choice.current() is not None,
    )


@prepared
def _members(team_id: UUID, owner_id: int) -> QuerySet[User, str]:
    shared = Share.objects.filter(team=team_id, user__is_active=True).values("user")
    return User.objects.filter(Q(id=owner_id) | Q(id__in=shared)).values_list("username", flat=True)


@prepared
def _collections(team_id: UUID) -> QuerySet[TeamCollection, str]:
    return names_in(team_id)


def setup_of_team(team: Team) -> lint.Setup:
    """For the runs that belong to the team."""
    return replace(setup_for(team.owner, team), secrets=frozenset(supply.secret_names(team)), for_team=True)


def require_runnable(document: Document, user: User) -> spec.Team:
    refuse_errors(lint.check(document, setup_for(user)))
    return teamfile.parse(document)


def check_ahead(document: Document) -> None:
    """Call this before a transaction that checks the team: on SQLite, every other writer would wait for the checks.

    They remember what they found of its schemas, and of all of a large team.
    """
    lint.check(document, lint.Setup(plugin_tools=frozenset(plugins.tool_names())))


def refuse_errors(problems: list[lint.Problem]) -> None:
    errors = [str(problem) for problem in lint.errors(problems)]
    if errors:
        more = [f"And {len(errors) - ERRORS_NAMED} more."] if len(errors) > ERRORS_NAMED else []
        raise Refused(" ".join(["This team cannot run yet.", *errors[:ERRORS_NAMED], *more]), code="invalid_team")
