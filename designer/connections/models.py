import json

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q, Value
from django.db.models.functions import Coalesce

from swarmstudio import environment, vault
from swarmstudio.providers import Endpoint, variables
from swarmstudio.providers.extras import Extras
from swarmstudio.providers.names import MAX_MODEL_NAME
from swarmstudio.providers.registry import PRESETS, Preset


class Connection(models.Model):
    """A model server's address and key. Get them through `directory`, which adds those of the environment."""

    name = models.CharField(max_length=40, unique=True)
    preset = models.CharField(max_length=20, default="other")
    provider = models.CharField(max_length=20)
    url = models.CharField(max_length=500)
    sealed_key = models.TextField(blank=True)
    sealed_extras = models.TextField(blank=True, default="")  # headers and body fields for every request
    # Then the address and key are never stored, and the row holds only the rest.
    from_environment = models.BooleanField(default=False)
    max_calls = models.PositiveIntegerField(null=True, blank=True)
    listed = models.JSONField(default=list, blank=True)
    tested = models.DateTimeField(null=True, blank=True)
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def kind(self) -> Preset:
        return PRESETS[self.preset]

    @property
    def variables(self) -> list[str]:
        return variables.variables_set(self.kind)

    @property
    def address(self) -> str:
        return variables.in_environment(self.kind) if self.from_environment else self.url

    @property
    def extras(self) -> Extras:
        """Like a key, they go only to the address that they were entered for, which the environment may change."""
        stored = json.loads(vault.unseal(self.sealed_extras)) if self.sealed_extras else None
        if stored is None or stored["address"] != self.address:
            return Extras()
        return Extras(tuple(map(tuple, stored["headers"])), stored["body"])

    @property
    def endpoint(self) -> Endpoint:
        stored = vault.unseal(self.sealed_key) if self.sealed_key else ""
        key = environment.text(self.kind.key_variable) if self.from_environment else stored
        return Endpoint(self.name, self.provider, self.address, key, self.extras)


class DeletedConnection(models.Model):
    """Shows that the studio once had a connection, after which programs no longer get dry-run unless they ask."""

    name = models.CharField(max_length=40, unique=True)

    def __str__(self) -> str:
        return self.name


class Price(models.Model):
    """US dollars for a million tokens. With no `model`, it is for all of the connection's other models."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="prices")
    model = models.CharField(max_length=MAX_MODEL_NAME, blank=True)
    input = models.FloatField()
    output = models.FloatField()
    cached_input = models.FloatField(null=True, blank=True)
    cache_write = models.FloatField(null=True, blank=True)

    class Meta:
        ordering = ["model"]
        constraints = [models.UniqueConstraint(fields=["connection", "model"], name="one_price_per_model")]

    def __str__(self) -> str:
        return f"{self.connection}/{self.model or '*'}"


class ForUser(models.Model):
    """A value for one user or, with no user, for everyone who has none of their own."""

    user = models.OneToOneField(User, models.CASCADE, null=True, blank=True, related_name="+")

    class Meta:
        abstract = True
        constraints = [
            models.UniqueConstraint(Coalesce("user", Value(0)), condition=Q(user=None), name="one_%(class)s_for_all")
        ]


class DefaultModel(ForUser):
    name = models.CharField(max_length=MAX_MODEL_NAME + 41)

    def __str__(self) -> str:
        return self.name


class SpendCap(ForUser):
    dollars = models.FloatField()

    def __str__(self) -> str:
        return f"${self.dollars} a month"


class Pull(models.Model):
    """A download of a model by an Ollama server. Deleting the row stops it."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="pulls")
    model = models.CharField(max_length=MAX_MODEL_NAME)
    step = models.CharField(max_length=200, default="starting")
    completed = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    done = models.BooleanField(default=False)
    problem = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["connection", "model"], name="one_pull_per_model")]

    def __str__(self) -> str:
        return f"{self.connection}/{self.model}"

    @property
    def running(self) -> bool:
        return not self.done and not self.problem
