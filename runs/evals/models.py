"""A team's cases, and the evals that ran them."""

import json
import uuid
from collections.abc import Iterable
from functools import cached_property

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from designer.models import Team, Version
from runs.evals.cases.case import Case
from runs.models import Run


class SavedCase(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="cases")
    document = models.TextField()
    guest_key = models.CharField(
        max_length=64, blank=True, db_default="", help_text="That of the run it was made from."
    )

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.case.title

    @cached_property
    def case(self) -> Case:
        return Case.model_validate_json(self.document)


class Eval(models.Model):
    """Some cases, each tried `repeat` times on each column."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="evals")
    owner = models.ForeignKey(User, models.CASCADE, related_name="evals")
    repeat = models.PositiveIntegerField()
    judge = models.TextField(blank=True, help_text="The model that scores rubrics; with none, they are left out.")
    real_tools = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)
    ended = models.DateTimeField(null=True, blank=True, db_index=True)
    stopped = models.BooleanField(default=False)
    stop_reason = models.TextField(blank=True, default="", help_text="Why it could not go on, if it stopped itself.")
    documents = models.TextField(help_text="The cases as they were when it started.")

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return f"Eval of {self.created:%Y-%m-%d %H:%M} UTC"

    def get_absolute_url(self) -> str:
        return reverse("evals:results", args=[self.team_id, self.id])

    @staticmethod
    def encode(cases: Iterable[tuple[Case, str]]) -> str:
        """Each case with its `guest_key`, by which an erasure finds the copy when the team no longer has the case."""
        return json.dumps([case.document() | ({"guest_key": key} if key else {}) for case, key in cases])

    @cached_property
    def cases(self) -> list[Case]:
        return [case for case, _ in self.cases_and_guest_keys]

    @property
    def cases_and_guest_keys(self) -> list[tuple[Case, str]]:
        keyed = ((document.pop("guest_key", ""), document) for document in json.loads(self.documents))
        return [(Case.model_validate(document), key) for key, document in keyed]

    @property
    def status(self) -> str:
        if self.ended is None:
            return "running"
        return "cancelled" if self.stopped else "completed"


class Column(models.Model):
    """One version on one model."""

    eval = models.ForeignKey(Eval, models.CASCADE, related_name="columns")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    model = models.TextField(blank=True, help_text="Overrides every model in the team.")
    dry_run = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.version} · {self.model}" if self.model else str(self.version)


class Trial(models.Model):
    """One try of one case on one column: a thread of its own, with a run for each message."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        JUDGING = "judging"
        PASSED = "passed"
        FAILED = "failed"
        STOPPED = "stopped"
        UNCOUNTED = "uncounted", "Not counted"  # it ended in a way that says nothing about the team

    LIVE = (Status.RUNNING, Status.JUDGING)
    UNFINISHED = (Status.QUEUED, *LIVE)
    COUNTED = (Status.PASSED, Status.FAILED)
    DONE = (*COUNTED, Status.UNCOUNTED)

    eval = models.ForeignKey(Eval, models.CASCADE, related_name="trials", db_index=False)
    column = models.ForeignKey(Column, models.CASCADE, related_name="trials")
    case_number = models.PositiveIntegerField(help_text="Its place among the eval's cases, from 1.")
    attempt = models.PositiveIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="trials", help_text="The latest.")
    run_ids = models.JSONField(default=list, blank=True)
    answered = models.JSONField(default=list, blank=True, help_text="The questions that have had their answer.")
    failures = models.JSONField(default=list, blank=True, help_text="The check and the message of each.")
    why_uncounted = models.TextField(blank=True, default="")
    seconds = models.FloatField(default=0)
    cost = models.FloatField(null=True, blank=True)
    score = models.PositiveSmallIntegerField(null=True, blank=True)
    opinion = models.TextField(blank=True)
    judge_cost = models.FloatField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["eval", "status"], name="trial_by_status")]

    def __str__(self) -> str:
        return f"Case {self.case_number}, try {self.attempt}"

    @property
    def case(self) -> Case:
        return self.eval.cases[self.case_number - 1]
