"""A team's chat, what limits it, and what guests said of its answers."""

import secrets

from django.db import models
from django.utils import timezone

from designer.models import Team
from runs.models import Run, Thread


def _new_key() -> str:
    return secrets.token_urlsafe(12)


class TeamChat(models.Model):
    """Its sites and budgets also hold for guest tokens on /v1/chat/completions, whether or not it is on."""

    team = models.OneToOneField(Team, models.CASCADE, related_name="chat")
    key = models.CharField(max_length=16, unique=True, default=_new_key, help_text="In its address.")
    enabled = models.BooleanField(default=False)
    attachments = models.BooleanField(default=False, help_text="Whether guests may attach files.")
    daily_cost = models.FloatField(default=5, help_text="US dollars.")
    daily_runs = models.PositiveIntegerField(default=500)

    day = models.DateField(null=True, help_text="In UTC: the day that `runs` and `cost` are of.")
    runs = models.PositiveIntegerField(default=0)
    cost = models.FloatField(default=0, help_text="US dollars. Deleting runs gives nothing back.")

    def __str__(self) -> str:
        return f"The chat of {self.team}"

    def get_absolute_url(self) -> str:
        return f"/chat/{self.key}/"

    @property
    def origins(self) -> list[str]:
        return list(self.sites.order_by("id").values_list("origin", flat=True)) if self.pk else []


class AllowedSite(models.Model):
    chat = models.ForeignKey(TeamChat, models.CASCADE, related_name="sites")
    origin = models.CharField(max_length=300, db_index=True)

    def __str__(self) -> str:
        return self.origin


class RecentMessage(models.Model):
    """Counts towards a guest's and an address's rate. Both are keyed hashes."""

    chat = models.ForeignKey(TeamChat, models.CASCADE, related_name="recent")
    guest = models.CharField(max_length=64)
    address = models.CharField(max_length=64)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"A message at {self.created:%H:%M:%S} UTC"


class Thumb(models.Model):
    """What a guest thought of a run's answer."""

    COMMENT_LENGTH = 2000

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="thumb")
    up = models.BooleanField(db_index=True)
    comment = models.TextField(blank=True)
    updated = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return "Thumbs up" if self.up else "Thumbs down"


class Bookmark(models.Model):
    """Where a chat completion left its thread, so that a request with the same messages can carry on from there."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="bookmarks")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    key = models.CharField(max_length=64, db_index=True, help_text="A hash of who asked, and of the last exchange.")
    exchanges = models.JSONField(help_text="Short hashes of the latest exchanges, as the client has them.")
    length = models.PositiveIntegerField(help_text="How many exchanges there have been.")
    sent = models.PositiveIntegerField(null=True, help_text="Of a run that waited: how much of its output was sent.")
    asked_with = models.CharField(max_length=64, blank=True, help_text="A hash of its request's idempotency key.")

    def __str__(self) -> str:
        return f"After exchange {self.length}"
