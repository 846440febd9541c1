"""Teams, their frozen versions, and whom they are shared with.

Documents are JSON text and not a JSON column, because jsonb reorders keys and the order of nodes matters.
"""

import json
import uuid
from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from swarmstudio.engine import spec, teamfile
from swarmstudio.engine.graph import Graph

Document = dict[str, Any]

LABEL_LENGTH = 100


class Team(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(User, models.PROTECT, related_name="teams")
    # Copied from the draft at each save, so that lists and search never parse it.
    name = models.TextField()
    description = models.TextField(blank=True)
    # Claimed by publishing a version that has it, and given up when the team is deleted.
    slug = models.CharField(max_length=spec.SLUG_LENGTH, blank=True, db_default="")
    draft = models.TextField()
    # The draft as it was typed or imported. A change made any other way keeps its comments; with none, it is emptied.
    typed = models.TextField(blank=True)
    revision = models.PositiveIntegerField(default=1)
    published = models.ForeignKey("Version", models.SET_NULL, null=True, blank=True, related_name="+")
    template = models.CharField(max_length=100, blank=True)
    created = models.DateTimeField(default=timezone.now)
    updated = models.DateTimeField(default=timezone.now)
    updated_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    deleted_at = models.DateTimeField(null=True, blank=True)
    # A program elsewhere that sends us its traces. Its draft and its one version are the graph that its runs drew.
    observed = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["slug"], condition=~models.Q(slug=""), name="one_team_a_slug")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/teams/{self.id}/"

    @property
    def document(self) -> Document:
        """The draft, which may be half typed."""
        document: Document = json.loads(self.draft)
        return document

    @property
    def slug_or_id(self) -> str:
        """What programs call it."""
        return self.slug or str(self.id)

    @property
    def published_inputs(self) -> dict[str, str]:
        """What its published version asks for, with the question for each."""
        return Graph(self.published.spec).inputs if self.published else {}

    def lock(self) -> None:
        """Until the transaction ends."""
        Team.objects.select_for_update().values("id").get(id=self.id)

    def lock_and_refresh(self) -> None:
        self.refresh_from_db(from_queryset=Team.objects.select_for_update())


class Version(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    label = models.CharField(max_length=LABEL_LENGTH, blank=True)
    document = models.TextField()
    digest = models.CharField(max_length=64)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    # The version that was published until this one was. Going back to a version leaves its own as it is.
    replaced = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["team", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"v{self.number} {self.label}".strip()

    @cached_property
    def spec(self) -> spec.Team:
        return teamfile.parse(json.loads(self.document))


class SetAside(models.Model):
    """A draft that was replaced whole, by a restore or by a colleague's. Unlike a version, it may be unable to run."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="set_aside")
    document = models.TextField()
    typed = models.TextField(blank=True, default="")  # as `Team.typed`, for its comments
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # The colleague who overwrote it. It is cleared once the author has been told.
    overwritten_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Draft set aside on {self.created:%Y-%m-%d %H:%M} UTC"

    @property
    def key(self) -> str:
        """Stands in an address where a version's number would."""
        return f"aside-{self.id}"


class Share(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="shares")
    user = models.ForeignKey(User, models.CASCADE, related_name="shares")
    can_edit = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_share_per_user")]

    def __str__(self) -> str:
        return f"{self.user} may {'edit' if self.can_edit else 'view'} {self.team}"
