"""API tokens, one-time links, and the record of which secret key the database belongs to."""

import hashlib

from django.contrib.auth.models import User
from django.db import models


def digest_of(secret: str) -> str:
    """What is stored in place of a token or link. They are random and long, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)
    created = models.DateTimeField(auto_now_add=True)
    last_used = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.name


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
