"""API tokens, one-time links, the record of who did what, and which secret key the database belongs to."""

import hashlib

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

TOKEN_NAME_LENGTH = 100


def digest_of(secret: str) -> str:
    """What is stored in place of a token or link. They are random and long, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class NamedToken(models.Model):
    """A user's or a team's."""

    name = models.CharField(max_length=TOKEN_NAME_LENGTH)
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)
    created = models.DateTimeField(auto_now_add=True)
    last_used = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name


class Token(NamedToken):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")

    class Meta:
        ordering = ["-created"]


class Link(models.Model):
    """A link that works once: it makes an account or sets a password."""

    class Purpose(models.TextChoices):
        FIRST_ADMIN = "first_admin"
        INVITE = "invite"
        RESET = "reset"

    purpose = models.CharField(max_length=20, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    made_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="links_made")
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="reset_links")
    note = models.CharField(max_length=100, blank=True)
    makes_admin = models.BooleanField(default=False)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return self.get_purpose_display()


class KeyCheck(models.Model):
    """One row, from which a process can tell whether its secret key is the one that sealed the stored secrets."""

    fingerprint = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.fingerprint


class AuditEntry(models.Model):
    """It outlives its run and its actor, so it holds their id and name, and none of the run's text."""

    class Action(models.TextChoices):
        REVIEWED = "reviewed"
        WITHDREW = "withdrew", "Withdrew a review"
        STOPPED = "stopped"
        ANSWERED = "answered"
        DELETED = "deleted"
        ERASED = "erased", "Erased a guest"
        EXPORTED = "exported"
        RETENTION = "retention", "Set the retention period"
        INVITED = "invited"
        JOINED = "joined", "Made an account"
        PROMOTED = "promoted", "Made an admin"
        DEMOTED = "demoted", "Removed an admin"
        DEACTIVATED = "deactivated"
        ACTIVATED = "activated"
        RENAMED = "renamed", "Renamed a user"
        RESET = "reset", "Made a password reset link"
        PASSWORD = "password", "Set a password"
        SIGN_ON = "sign_on", "Changed a single sign-on"
        CAP = "cap", "Set a monthly cap"
        CONNECTION = "connection", "Changed a connection"
        PRICE = "price", "Changed a price"
        DEFAULT_MODEL = "default_model", "Set the default model"
        MCP_SERVER = "mcp_server", "Changed an MCP server"
        CHANNEL = "channel", "Changed a channel"
        ALLOWED_HOST = "allowed_host", "Changed the allowed hosts"

    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=150, blank=True, help_text="Empty for the studio itself, or a command.")
    action = models.CharField(max_length=20)  # with no choices, so that a new action needs no migration
    run_id = models.UUIDField(null=True, blank=True, db_index=True)
    detail = models.TextField(blank=True)

    class Meta:
        app_label = "review"  # which shows it, and whose table backups name
        ordering = ["-id"]
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.actor or 'the studio'}: {self.action}"

    @property
    def label(self) -> str:
        return str(dict(self.Action.choices).get(self.action, self.action))
