import uuid

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from designer.models import Team
from swarmstudio.content.models import ContentHolder
from swarmstudio.encoders import Vectors

NAME_LENGTH = 100
PATH_LENGTH = 400


class Collection(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(User, models.PROTECT, related_name="collections")
    name = models.CharField(max_length=NAME_LENGTH)
    created = models.DateTimeField(default=timezone.now)
    encoder_problem = models.TextField(blank=True)

    class Meta:
        ordering = ["name", "created"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/documents/{self.id}/"


class CollectionShare(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="shares")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    can_edit = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "user"], name="one_collection_share_per_user")]

    def __str__(self) -> str:
        return f"{self.user} may {'edit' if self.can_edit else 'view'} {self.collection}"


class TeamCollection(models.Model):
    """The collection's owner lets this team's runs search it."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="uses")
    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    earlier_name = models.CharField(
        max_length=NAME_LENGTH,
        blank=True,
        help_text="The one that it was attached under, if it has been renamed since.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "collection"], name="attached_once")]

    def __str__(self) -> str:
        return f"{self.collection} in {self.team}"


class StoredDocument(ContentHolder):
    """Its bytes never change. A new file of the same name takes its place once that is ready."""

    class Status(models.TextChoices):
        INDEXING = "indexing"
        READY = "ready"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="documents")
    name = models.CharField(max_length=PATH_LENGTH)
    size = models.PositiveIntegerField()
    text_size = models.PositiveIntegerField(default=0)
    added = models.DateTimeField(default=timezone.now)
    status = models.CharField(max_length=10, choices=Status, default=Status.INDEXING)
    problem = models.TextField(blank=True, help_text="Why it failed, or what was left out of it.")
    encoder = models.CharField(max_length=16, blank=True, help_text="The one that has encoded all of its passages.")

    class Meta:
        ordering = ["name", "added"]
        indexes = [models.Index(fields=["collection", "name"], name="document_by_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/documents/{self.collection_id}/{self.id}/"


class Passage(models.Model):
    """On SQLite, a migration that changes this table must make the triggers of the word index again."""

    # A job removes a deleted document's passages a few at a time, so that no transaction holds up runs.
    document = models.ForeignKey(
        StoredDocument, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="passages"
    )
    number = models.PositiveIntegerField()
    label = models.CharField(max_length=8, db_index=True, help_text="What an answer cites it by.")
    page = models.PositiveIntegerField(null=True, blank=True)
    heading = models.TextField(blank=True)
    text = models.TextField()
    terms = models.TextField(help_text="The keys of its words, with spaces between.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="one_passage_per_number")]

    def __str__(self) -> str:
        return self.label


class Term(models.Model):
    """About how many passages hold a word. Neither database can say that quickly for one collection."""

    key = models.BigIntegerField(primary_key=True)
    passages = models.IntegerField()

    def __str__(self) -> str:
        return f"{self.key:x}"


class VectorBlock(models.Model):
    """The vectors of some of a document's passages."""

    STORED_AS = "<f2"

    document = models.ForeignKey(StoredDocument, models.CASCADE, related_name="blocks")
    encoder = models.CharField(max_length=16)
    last_number = models.PositiveIntegerField()
    passage_ids = models.JSONField()
    vectors = models.BinaryField(help_text="A row of little-endian 16-bit floats for each passage.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "encoder", "last_number"], name="encoded_once")]

    def __str__(self) -> str:
        return f"{self.document_id} up to passage {self.last_number}"

    def as_rows(self) -> Vectors:
        import numpy as np

        return np.frombuffer(self.vectors, self.STORED_AS).reshape(len(self.passage_ids), -1)
