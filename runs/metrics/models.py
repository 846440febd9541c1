from django.db import models


class Tally(models.Model):
    """Counts that add up, over all rows, to the studio's counters. They say nothing of who or what was run.

    Each worker adds rows of its own, so none waits for another's lock. A periodic job merges them.
    """

    counts = models.JSONField(help_text="By subject, whole numbers by name. See `tallies.Counts`.")

    def __str__(self) -> str:
        return f"Tally {self.pk}"
