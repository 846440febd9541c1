import json
import uuid

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from designer.models import Document, Team, Version
from runs.evals.models import Eval


class Proposal(models.Model):
    """A user has one for each team, until they accept or discard it."""

    class Status(models.TextChoices):
        WRITING = "writing"
        READY = "ready"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="proposals")
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    model = models.TextField()
    words = models.TextField(blank=True)
    source = models.TextField(blank=True, help_text="For a fix, what went wrong: see `evidence.gather`.")
    outside_tools = models.BooleanField(default=False, help_text="It may add tools that reach outside.")
    status = models.CharField(max_length=10, choices=Status, default=Status.WRITING)
    attempts = models.PositiveIntegerField(default=0)
    cost = models.FloatField(null=True, default=0)
    problems = models.JSONField(default=list, help_text="Why the last attempt was sent back.")
    written = models.TextField(blank=True, help_text="The change, as JSON.")
    eval = models.ForeignKey(Eval, models.SET_NULL, null=True, related_name="+")
    tested = models.ForeignKey(Version, models.SET_NULL, null=True, related_name="+", help_text="By the eval.")
    note = models.TextField(blank=True, help_text="Which cases the eval has, or why there is none.")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "owner"], name="one_proposal_a_user_and_team")]

    def __str__(self) -> str:
        return f"Proposal by {self.model}"

    @property
    def change(self) -> Document:
        change: Document = json.loads(self.written)
        return change
