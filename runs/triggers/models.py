import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone as clock

from designer.models import Team
from runs.models import Run

NAME_LENGTH = 100
CRON_LENGTH = 200


class Trigger(models.Model):
    class Kind(models.TextChoices):
        SCHEDULE = "schedule"
        WEBHOOK = "webhook", "Incoming webhook"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="triggers")
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    task = models.TextField(blank=True)
    inputs = models.JSONField(default=dict, blank=True)
    paused = models.BooleanField(default=False)
    created = models.DateTimeField(default=clock.now)

    cron = models.CharField(max_length=CRON_LENGTH, blank=True)
    timezone = models.CharField(max_length=60, blank=True)
    due = models.DateTimeField(null=True, blank=True, help_text="A schedule's next time; empty while it is paused.")

    digest = models.CharField(max_length=64, blank=True, help_text="Of the secret in a webhook's address.")
    ending = models.CharField(max_length=4, blank=True)

    fired = models.DateTimeField(null=True, blank=True, help_text="When it last tried to start a run.")
    last_run = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="+")
    problem = models.TextField(blank=True, help_text="Why that try started none.")

    class Meta:
        ordering = ["created"]
        constraints = [models.UniqueConstraint(fields=["digest"], condition=Q(digest__gt=""), name="one_trigger_a_url")]

    def __str__(self) -> str:
        return self.name or self.get_kind_display()

    @property
    def is_schedule(self) -> bool:
        return self.kind == self.Kind.SCHEDULE


class Receipt(models.Model):
    """A request that a webhook has taken. It outlasts its run, so that the sender's retry starts no other.

    Each request has two: one for its key, and one for its key together with its body.
    """

    trigger = models.ForeignKey(Trigger, models.CASCADE, related_name="receipts")
    key = models.CharField(max_length=64, help_text="A digest of the sender's key.")
    run_id = models.UUIDField()
    created = models.DateTimeField(default=clock.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trigger", "key"], name="one_receipt_a_key")]

    def __str__(self) -> str:
        return f"The request that started run {self.run_id}"
