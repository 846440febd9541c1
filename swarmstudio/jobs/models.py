from django.db import models

from swarmstudio.database.leases import Leased, LeaseQuerySet


class Job(Leased):
    """Work that is still to be done. The row goes once it is done, or given up."""

    kind = models.CharField(max_length=60)
    key = models.CharField(max_length=200, help_text="What it is about, such as a row's id.")
    arguments = models.JSONField(default=dict, blank=True)
    owner = models.CharField(max_length=60, blank=True, help_text="Whose share of a worker it uses.")
    due = models.DateTimeField()
    request = models.UUIDField(help_text="Changes when the job is added again, so that an attempt under way is not it.")
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True, help_text="Why the last attempt failed.")

    objects = LeaseQuerySet["Job"].as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "key"], name="one_job_a_key")]
        indexes = [models.Index(fields=["due"], name="job_by_due")]

    def __str__(self) -> str:
        return f"{self.kind} {self.key}"
