"""The forms that were sent lately, and what each was answered."""

from django.db import models
from django.utils import timezone


class Submission(models.Model):
    key = models.CharField(max_length=64, primary_key=True)
    received = models.DateTimeField(default=timezone.now, db_index=True)
    answered = models.DateTimeField(null=True)
    changed_something = models.BooleanField(default=False)
    redirect = models.TextField(blank=True)
    # Encrypted with the form's own content, which is not stored, because the answer may show a new token.
    answer = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.key
