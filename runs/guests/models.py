"""Tokens that stand for a team or for one of its guests. Like a user's, they are stored hashed."""

from django.db import models

from designer.models import Team
from runs.models import GUEST_LENGTH
from swarmstudio.accounts.models import TOKEN_NAME_LENGTH, NamedToken

NAME_LENGTH = TOKEN_NAME_LENGTH


class TeamToken(NamedToken):
    team = models.ForeignKey(Team, models.CASCADE, related_name="tokens")

    class Meta:
        ordering = ["-id"]


class GuestToken(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="guest_tokens")
    made_with = models.ForeignKey(TeamToken, models.CASCADE, null=True, related_name="+", help_text="Revoked with it.")
    guest = models.CharField(max_length=GUEST_LENGTH)
    inputs = models.JSONField(default=dict)
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"A guest token of {self.team}"
