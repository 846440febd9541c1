"""What a run is given: its owner's secrets or its team's, the MCP servers its owner may use, and the allowed hosts."""

import json
import shlex
from dataclasses import replace
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet

from designer.documents.library import TeamLibrary
from designer.models import Team, Version
from designer.toolshed import consent
from designer.toolshed.models import AllowedHost, McpServer, Secret, TeamSecret, addresses_of
from designer.toolshed.token_store import DatabaseTokenStore
from swarmstudio import vault
from swarmstudio.database.prepared import prepared
from swarmstudio.tools.supplies import HttpServer, OAuthAccess, Server, StdioServer, Supplies


def supplies_for(user: User, version: Version, for_team: bool = False) -> Supplies:
    # Read before the consent, so that an address which changes in between cannot use the consent to the old one.
    addresses = addresses_of(version.team_id) if "{address." in version.document else {}
    supplies = supplies_of(user, not consent.is_needed(user, version, for_team), version.team if for_team else None)
    return replace(supplies, addresses=addresses, library=TeamLibrary(version.team_id))


def supplies_of(user: User, consented: bool, team: Team | None = None) -> Supplies:
    """With a team, its secrets take the place of the user's."""
    return Supplies(
        secrets={secret.name: secret.supply() for secret in _secrets_of(team or user)},
        servers={server.name: server_of(server) for server in _servers(user.id, is_admin=user.is_staff)},
        allowed_hosts=allowed_hosts(),
        consented=consented,
    )


def allowed_hosts() -> frozenset[str]:
    return frozenset(_hosts())


def server_of(server: McpServer) -> Server:
    if server.over_http:
        return HttpServer(server.address, server.credentials(), oauth_access(server) if server.signed_in else None)
    return StdioServer(tuple(shlex.split(server.address)), server.credentials())


def oauth_access(server: McpServer) -> OAuthAccess:
    client = json.loads(vault.unseal(server.sealed_oauth_client)) if server.sealed_oauth_client else {}
    return OAuthAccess(DatabaseTokenStore(server.id), client)


def secret_names(holder: User | Team) -> set[str]:
    return {secret.name for secret in _secrets_of(holder)}


def server_names(user: User) -> set[str]:
    return {server.name for server in _servers(user.id, is_admin=user.is_staff)}


def require_consent(user: User, version: Version, for_team: bool = False) -> None:
    if consent.is_needed(user, version, for_team):
        url = consent.page_url(version)
        if for_team:
            raise consent.ConsentNeeded(
                "This team's tools use its secrets or restricted MCP servers, and an editor could have changed them. "
                f"Its owner must agree to them first, at {settings.PUBLIC_URL}{url}",
                url,
            )
        raise consent.ConsentNeeded(
            "This team would use your secrets or MCP servers, and someone else could have edited it. "
            f"Look at its tools and agree to them first, at {settings.PUBLIC_URL}{url}",
            url,
        )


def _secrets_of(holder: User | Team) -> list[Secret] | list[TeamSecret]:
    return _team_secrets(holder.id) if isinstance(holder, Team) else _user_secrets(holder.id)


@prepared
def _user_secrets(user_id: int) -> QuerySet[Secret]:
    return Secret.objects.filter(owner=user_id)


@prepared
def _team_secrets(team_id: UUID) -> QuerySet[TeamSecret]:
    return TeamSecret.objects.filter(team=team_id)


@prepared
def _servers(user_id: int, *, is_admin: bool) -> QuerySet[McpServer]:
    return McpServer.objects.all() if is_admin else McpServer.objects.open_to(user_id)


@prepared
def _hosts() -> QuerySet[AllowedHost, str]:
    return AllowedHost.objects.values_list("host", flat=True)
