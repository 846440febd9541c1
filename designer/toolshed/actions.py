"""Every change to secrets, MCP servers and allowed hosts. The forms have checked what is passed in."""

import json
from collections.abc import Iterable, Mapping

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from designer.toolshed.models import AllowedHost, McpServer, Secret
from swarmstudio import vault


def save_secret(user: User, name: str, host: str, value: str) -> Secret:
    """Host and value change only together, so a stored value cannot be pointed at another host."""
    changes = {"host": host, "sealed": vault.seal(value), "updated": timezone.now()}
    return Secret.objects.update_or_create(owner=user, name=name, defaults=changes)[0]


@transaction.atomic
def save_server(server: McpServer, credentials: Mapping[str, str], users: Iterable[User] = ()) -> McpServer:
    server.sealed = vault.seal(json.dumps(dict(credentials))) if credentials else ""
    server.save()
    server.users.set(users)
    return server


def allow_host(host: str, note: str = "") -> AllowedHost:
    return AllowedHost.objects.update_or_create(host=host, defaults={"note": note})[0]
