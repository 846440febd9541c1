import uuid

from django.db import models
from django.utils import timezone

from designer.models import Team
from runs.models import Run
from swarmstudio import vault

NAME_LENGTH = 100
URL_LENGTH = 2000


class RunEvent(models.TextChoices):
    WAITING = "run.waiting", "waits for a person"
    FAILED = "run.failed", "fails"
    ENDED = "run.ended", "ends in any way"


class Channel(models.Model):
    """An Apprise URL that an admin has set up, and that any team's owner may send to."""

    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    service = models.CharField(max_length=NAME_LENGTH, help_text="As Apprise names it.")
    sealed = models.TextField(blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def url(self) -> str:
        return vault.unseal(self.sealed) if self.sealed else ""


class Subscription(models.Model):
    """Where a team's events go: to a channel, or else to a webhook."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="subscriptions")
    events = models.JSONField()
    channel = models.ForeignKey(Channel, models.CASCADE, null=True, blank=True, related_name="subscriptions")
    host = models.TextField(blank=True, help_text="The part of a webhook's URL that holds no secret.")
    sealed_url = models.TextField()
    sealed_secret = models.TextField()
    studio = models.TextField(help_text="The address that it was made at, for links if SWARMSTUDIO_URL is not set.")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created"]

    def __str__(self) -> str:
        return self.channel.name if self.channel else self.host

    @property
    def url(self) -> str:
        return vault.unseal(self.sealed_url) if self.sealed_url else ""


class Delivery(models.Model):
    """One event on its way to one subscription. It holds none of the run's text: each attempt reads that afresh."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    TEST, MISSED_SCHEDULE = "test", "schedule.missed"  # the events of deliveries with no run

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.CharField(max_length=20)
    run = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="+")
    seq = models.PositiveIntegerField(default=0, help_text="Of the run's event.")
    created = models.DateTimeField(default=timezone.now, db_index=True, help_text="When the event happened.")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    attempted = models.DateTimeField(null=True, blank=True)
    problem = models.TextField(blank=True, help_text="Why the last attempt failed.")

    class Meta:
        ordering = ["-created", "id"]
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["subscription", "created"], name="delivery_by_subscription")]

    def __str__(self) -> str:
        return f"{self.event} {self.id}"
