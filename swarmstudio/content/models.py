from django.db import models

from swarmstudio.content.fields import CompressedField


class Content(models.Model):
    digest = models.CharField(primary_key=True, max_length=64, help_text="SHA-256, in hex.")
    data = CompressedField()

    def __str__(self) -> str:
        return self.digest


class ContentHolder(models.Model):
    """The base of every row that refers to content. However the last such row is deleted, the content goes too."""

    content = models.ForeignKey(Content, models.DO_NOTHING, related_name="+")

    class Meta:
        abstract = True
