"""Every change to secrets, MCP servers and allowed hosts. The forms have checked what is passed in."""

import json
from collections.abc import Iterable, Mapping

from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404
from django.utils import timezone

from designer.models import Team
from designer.toolshed.models import AllowedHost, McpServer, Secret, TeamSecret
from swarmstudio import vault


def save_secret(user: User, name: str, host: str, value: str) -> Secret:
    """Host and value change only together, so a stored value cannot be pointed at another host."""
    return Secret.objects.update_or_create(owner=user, name=name, defaults=_sealed(host, value))[0]


def save_team_secret(team: Team, name: str, host: str, value: str) -> TeamSecret:
    return TeamSecret.objects.update_or_create(team=team, name=name, defaults=_sealed(host, value))[0]


def delete_team_secret(team: Team, name: str) -> None:
    if not team.secrets.filter(name=name).delete()[0]:
        raise Http404("This team has no such secret.")


def _sealed(host: str, value: str) -> dict[str, object]:
    return {"host": host, "sealed": vault.seal(value), "updated": timezone.now()}


@transaction.atomic
def save_server(server: McpServer, credentials: Mapping[str, str], users: Iterable[User] = ()) -> McpServer:
    server.sealed = vault.seal(json.dumps(dict(credentials))) if credentials else ""
    stored = McpServer.objects.select_for_update().filter(id=server.id).first()
    if stored:
        server.signed_in, server.sealed_oauth_client = stored.signed_in, stored.sealed_oauth_client
        if stored.address != server.address:  # tokens are granted for one URL
            forget_sign_in(server)
    server.save()
    server.users.set(users)
    return server


def save_oauth_client(server: McpServer, issuer: str, client_id: str, client_secret: str) -> None:
    client = {"issuer": issuer, "client_id": client_id} | ({"client_secret": client_secret} if client_secret else {})
    server.sealed_oauth_client = vault.seal(json.dumps(client))
    McpServer.objects.filter(id=server.id).update(sealed_oauth_client=server.sealed_oauth_client)


def mark_signed_in(server: McpServer) -> None:
    McpServer.objects.filter(id=server.id, address=server.address).update(signed_in=True)


@transaction.atomic
def forget_sign_in(server: McpServer) -> None:
    server.signed_in, server.sealed_oauth_client = False, ""
    McpServer.objects.filter(id=server.id).update(signed_in=False, sealed_oauth_client="")
    server.oauth_records.all().delete()


def allow_host(host: str, note: str = "") -> AllowedHost:
    return AllowedHost.objects.update_or_create(host=host, defaults={"note": note})[0]
