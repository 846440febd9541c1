"""Reviews, and the retention period."""

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q

from runs.models import Run
from swarmstudio.text import counted


class Verdict(models.TextChoices):
    GOOD = "good"
    BAD = "bad"
    UNSURE = "unsure"


class Review(models.Model):
    """One reviewer's verdict and note, on a whole run or on one turn. Reviewing it again replaces them."""

    NOTE_LENGTH = 10_000

    run = models.ForeignKey(Run, models.CASCADE, related_name="reviews")
    turn = models.PositiveIntegerField(null=True, blank=True, help_text="Counted from 1; empty for the whole run.")
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="reviews")
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    note = models.TextField(blank=True)
    updated = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = [models.F("turn").asc(nulls_first=True), "updated"]
        constraints = [
            models.UniqueConstraint(fields=["run", "reviewer", "turn"], name="one_review_a_turn"),
            models.UniqueConstraint(fields=["run", "reviewer"], condition=Q(turn=None), name="one_review_a_run"),
        ]

    def __str__(self) -> str:
        return f"{self.verdict or 'note'} on {self.place}"

    @property
    def place(self) -> str:
        return f"turn {self.turn}" if self.turn else "the whole run"


def reviews_for(user: User) -> models.QuerySet[Review]:
    """Of the runs that the user sees. What an admin wrote about a person's own run is for admins."""
    return Review.objects.all() if user.is_staff else Review.objects.filter(Q(run__for_team=True) | Q(reviewer=user))


class Retention(models.Model):
    """At most one row. Without it, runs are kept for ever."""

    MOST_DAYS = 36_500

    days = models.PositiveIntegerField()

    def __str__(self) -> str:
        return counted(self.days, "day")
