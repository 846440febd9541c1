"""What tools need from the studio: secrets, users' consent, and admins' MCP servers and allowed hosts."""

import json
from typing import Self
from uuid import UUID

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from designer.models import Team
from swarmstudio import vault
from swarmstudio.database.prepared import prepared
from swarmstudio.tools import supplies

NAME_LENGTH = 100
HOST_LENGTH = 260


def is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


class StoredSecret(models.Model):
    name = models.CharField(max_length=NAME_LENGTH)
    host = models.CharField(max_length=HOST_LENGTH)
    sealed = models.TextField()
    updated = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def supply(self) -> supplies.SecretValue:
        return supplies.SecretValue(self.host, vault.unseal(self.sealed))


class Secret(StoredSecret):
    """For its owner's own runs."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="secrets")

    class Meta(StoredSecret.Meta):
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_secret_per_name")]


class TeamSecret(StoredSecret):
    """For the runs that belong to the team."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="secrets")

    class Meta(StoredSecret.Meta):
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="one_team_secret_per_name")]


class TeamAddress(models.Model):
    """What `{address.NAME}` stands for in this studio, in every run of the team."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="addresses")
    name = models.CharField(max_length=NAME_LENGTH)
    url = models.TextField()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="one_address_per_name")]

    def __str__(self) -> str:
        return self.name


def addresses_of(team_id: UUID) -> dict[str, str]:
    return dict(_addresses(team_id))


@prepared
def _addresses(team_id: UUID) -> models.QuerySet[TeamAddress, tuple[str, str]]:
    return TeamAddress.objects.filter(team=team_id).values_list("name", "url")


class McpServerQuerySet(models.QuerySet["McpServer"]):
    def for_user(self, user: User) -> Self:
        return self if user.is_staff else self.open_to(user.id)

    def open_to(self, user_id: int) -> Self:
        """Those that the user may use without being an admin."""
        return self.filter(Q(for_everyone=True) | Q(id__in=McpServer.objects.filter(users=user_id).values("id")))


class McpServer(models.Model):
    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    address = models.TextField()  # a URL, or else a command line
    sealed = models.TextField(blank=True)
    for_everyone = models.BooleanField(default=False)
    users = models.ManyToManyField(User, blank=True, related_name="mcp_servers")
    signed_in = models.BooleanField(default=False)  # with OAuth
    sealed_oauth_client = models.TextField(blank=True, default="")  # one that an admin registered by hand

    objects = McpServerQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name = "MCP server"

    def __str__(self) -> str:
        return self.name

    @property
    def over_http(self) -> bool:
        return is_url(self.address)

    def credentials(self) -> dict[str, str]:
        """A URL's headers, or a command's environment."""
        found: dict[str, str] = json.loads(vault.unseal(self.sealed)) if self.sealed else {}
        return found


class OAuthRecord(models.Model):
    """What the MCP SDK keeps for a server: its tokens, the studio's registration, or a sign-in under way."""

    server = models.ForeignKey(McpServer, models.CASCADE, related_name="oauth_records")
    key = models.CharField(max_length=128)
    sealed = models.TextField()
    expires = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["server", "key"], name="one_oauth_record_per_key")]

    def __str__(self) -> str:
        return self.key


class AllowedHost(models.Model):
    host = models.CharField(max_length=HOST_LENGTH, unique=True)
    note = models.CharField(max_length=200, blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["host"]

    def __str__(self) -> str:
        return self.host


class OpenedTeam(models.Model):
    """A team that may hold what others wrote. That outlasts their share and goes into copies, and so does this."""

    team = models.OneToOneField(Team, models.CASCADE, primary_key=True, related_name="+")

    def __str__(self) -> str:
        return str(self.team)


class Consent(models.Model):
    """A user lets exactly these tools of a team use their secrets."""

    user = models.ForeignKey(User, models.CASCADE, related_name="consents")
    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "team", "digest"], name="one_consent_per_digest")]

    def __str__(self) -> str:
        return f"{self.user} agreed to tools of {self.team}"
