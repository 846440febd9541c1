"""Services, their traces, and the spans as they came."""

import uuid

from django.contrib.auth.models import User
from django.db import models

from designer.models import Team
from runs.models import Run
from runs.traces import limits

SPAN_ID_BYTES = 8


class Service(models.Model):
    """One `service.name` of one user."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=limits.NAME_LENGTH)
    team = models.OneToOneField(Team, models.CASCADE, related_name="service")
    marks = models.JSONField(default=dict, help_text="How many of its runs have left each; see `team_graph`.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_service_a_name")]

    def __str__(self) -> str:
        return self.name


class Trace(models.Model):
    """What one service sent under one trace id. It goes when its run is deleted."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False, help_text="Its run's too.")
    service = models.ForeignKey(Service, models.CASCADE, related_name="traces", db_index=False)
    trace_id = models.CharField(max_length=32)
    run = models.OneToOneField(Run, models.CASCADE, null=True, related_name="trace", help_text="Once it is read.")
    size = models.BigIntegerField(default=0, help_text="Of its spans, in bytes.")
    is_full = models.BooleanField(default=False, help_text="It reached a limit, and spans were refused.")
    heard = models.DateTimeField(help_text="When a new span last came.")
    arrivals = models.PositiveIntegerField(default=0, help_text="How often that has happened.")
    arrivals_read = models.PositiveIntegerField(default=0, help_text="How many of those its run shows.")
    due = models.DateTimeField(null=True, help_text="When a worker is to read it.")
    reader = models.PositiveIntegerField(default=0, db_index=True, help_text="The version that last read it.")
    digest = models.CharField(max_length=64, blank=True, help_text="Of that reading.")
    marks = models.JSONField(default=list, help_text="Those that its service counts for it.")
    span_ids = models.BinaryField(default=b"", help_text="One after the other.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["service", "trace_id"], name="each_trace_once")]
        indexes = [models.Index(fields=["due"], condition=models.Q(due__isnull=False), name="trace_by_due")]

    def __str__(self) -> str:
        return self.trace_id

    @property
    def spans(self) -> int:
        return len(self.span_ids) // SPAN_ID_BYTES


class SpanBatch(models.Model):
    trace = models.ForeignKey(Trace, models.CASCADE, related_name="batches")
    data = models.BinaryField(help_text="An OTLP request in protobuf, deflated.")

    def __str__(self) -> str:
        return f"Spans of {self.trace_id}"
