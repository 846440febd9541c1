from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


class Identity(models.Model):
    """Who a user is at a provider. A subject is never given to someone else, as a name or an address may be."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    address = models.CharField(max_length=254, blank=True, help_text="Verified by the provider at the last login.")
    vouched = models.DateTimeField(
        null=True, default=timezone.now, help_text="The last login through the provider. Empty if it was refused."
    )

    class Meta:
        verbose_name_plural = "identities"
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_a_subject"),
            models.UniqueConstraint(fields=["issuer", "user"], name="one_subject_a_user"),
        ]

    def __str__(self) -> str:
        return self.address or self.subject
