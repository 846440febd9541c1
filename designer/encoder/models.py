from django.db import models

BUILT_IN = "built-in"


class EncoderChoice(models.Model):
    """The one row. Get it through `choice.stored`."""

    name = models.CharField(max_length=241, blank=True, help_text="built-in, or connection/model.")
    fetching = models.BooleanField(default=False)
    problem = models.TextField(blank=True, help_text="Why the last fetch failed.")

    def __str__(self) -> str:
        return self.name or "none"
