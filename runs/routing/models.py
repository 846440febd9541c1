"""Corrections, and route tests."""

import uuid

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from designer.models import Team, Version
from runs.evals.models import SavedCase
from runs.models import Run


class Correction(models.Model):
    """Says which run an example and a case came from, so that they can go with it."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="corrections")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="corrections")
    turn = models.PositiveIntegerField()
    agent = models.TextField()
    next = models.TextField(help_text="The agent's own path if it should have answered.")
    case = models.ForeignKey(SavedCase, models.SET_NULL, null=True, related_name="corrections")
    example = models.TextField(blank=True)
    route_before = models.TextField(blank=True, help_text="Where the draft already had the example, if not by a run.")
    kept = models.BooleanField(default=False, help_text="It stays when its run is deleted.")
    guest_key = models.CharField(max_length=64, blank=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["run", "turn"], name="one_correction_a_turn")]

    def __str__(self) -> str:
        return f"{self.agent} answers itself" if self.agent == self.next else f"{self.agent} → {self.next}"


class RemovedExample(models.Model):
    """An example that left the draft with its correction. The team's editors are told until one dismisses it."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="removed_examples")
    route = models.TextField()
    versions = models.JSONField(default=list, help_text="The numbers of those that still hold it.")

    def __str__(self) -> str:
        return self.route


class RouteTest(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="route_tests")
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    baseline = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    ended = models.DateTimeField(null=True)
    problem = models.TextField(blank=True, help_text="Why it did not finish.")

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return f"Route test of {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("routing:test", args=[self.team_id, self.id])


class RouteResult(models.Model):
    """Where one version sent one case. It holds none of the case's text, and goes with the case."""

    test = models.ForeignKey(RouteTest, models.CASCADE, related_name="results")
    case = models.ForeignKey(SavedCase, models.CASCADE, related_name="+")
    is_baseline = models.BooleanField()
    digest = models.CharField(max_length=64, help_text="Of all that the decision depends on.")
    agent = models.TextField()
    expected = models.TextField()
    done = models.BooleanField(default=False)
    got = models.TextField(blank=True)
    by = models.CharField(max_length=10, blank=True)
    problem = models.TextField(blank=True, help_text="Why nothing was decided. It then counts neither way.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.agent} → {self.got}"

    @property
    def right(self) -> bool:
        return self.got.casefold() == self.expected.casefold()
