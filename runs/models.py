"""Runs and their logs. A run's row is a summary of its log, so that lists and charts never read events."""

import secrets
import uuid
from typing import Any, Self

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.db.models.functions import Cast, Left
from django.utils import timezone

from designer.models import Team, Version
from swarmstudio.content.models import ContentHolder
from swarmstudio.database.leases import Leased, LeaseQuerySet
from swarmstudio.json_values import json_digest

AT_WORK = ("queued", "running")
UNFINISHED = (*AT_WORK, "waiting")
TRACE = "trace"  # the source of an observed run
TITLE_LENGTH = 200
GUEST_LENGTH = 200
# Both databases spell a time with its UTC date first. On SQLite, TruncDate would call back into Python for every row.
DAY_CREATED = Left(Cast("created", models.TextField()), 10)


class GuestSpace(models.TextChoices):
    """Who gave a guest their id. The same id in another space is another person."""

    OWNER = "", "The run's owner"
    TEAM = "team", "The team's token"
    ANONYMOUS = "anonymous", "The studio"


def guest_key(team_id: uuid.UUID, space: str, owner_id: int, guest: str) -> str:
    """Stands for one guest, without naming them, on what is made from their runs."""
    whose = [str(team_id), space or owner_id, guest]
    return json_digest(whose)


class Thread(models.Model):
    """Runs that continue each other."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(User, models.CASCADE, related_name="threads")
    team = models.ForeignKey(Team, models.CASCADE, related_name="threads")
    created = models.DateTimeField(default=timezone.now)
    guest = models.CharField(max_length=GUEST_LENGTH, blank=True, help_text="Whom it talks to, if not its owner.")
    guest_space = models.CharField(max_length=10, choices=GuestSpace, blank=True, db_default="")
    for_team = models.BooleanField(default=False, db_default=False, help_text="As its runs are.")
    shares_memory = models.BooleanField(default=True, help_text="With that person's other threads with the team.")
    length = models.PositiveIntegerField(default=0, help_text="The last number given out. None is used twice.")
    inherits = models.JSONField(
        default=list, blank=True, help_text="Of a fork: threads, and the number it left each at."
    )

    class Meta:
        indexes = [models.Index(fields=["guest", "team", "created"], condition=Q(guest__gt=""), name="thread_by_guest")]

    def __str__(self) -> str:
        return str(self.id)


class RunQuerySet(models.QuerySet["Run"]):
    def brief(self) -> Self:
        """Without the columns that can be long, for lists."""
        return self.defer("task", "output", "agents", "edges", "stand_ins")

    def unfinished(self) -> Self:
        """In no order: asked for one, SQLite reads every run of an owner or a team by its date."""
        return self.filter(status__in=UNFINISHED).order_by()

    def on_workers(self) -> Self:
        """The unfinished runs that this studio carries out."""
        return self.unfinished().exclude(source=TRACE)

    def as_chat(self) -> Self:
        """A thread's runs in order, one to a message: a run that was continued gives way to its continuation."""
        return self.filter(continued=False).order_by("number")


class Run(models.Model):
    """One task given to one version.

    `owner` pays for it, `for_team` says who may see it, and `guest` in its `guest_space` is who is remembered.
    """

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"
        COMPLETED = "completed"
        FAILED = "failed"
        CANCELLED = "cancelled"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(User, models.CASCADE, related_name="runs", db_index=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="runs", db_index=False)
    version = models.ForeignKey(Version, models.CASCADE, related_name="runs", db_index=False)
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="runs")
    number = models.PositiveIntegerField(default=1, help_text="Its place in the thread, whatever the clock did.")
    guest = models.CharField(max_length=GUEST_LENGTH, blank=True, help_text="Its thread's.")
    guest_space = models.CharField(max_length=10, choices=GuestSpace, blank=True, db_default="")
    for_team = models.BooleanField(
        default=False, db_default=False, help_text="It belongs to the team: its editors see it, and it has its secrets."
    )
    continued = models.BooleanField(default=False, help_text="By a later run of its thread, which takes its place.")
    forked_from = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="forks")
    forked_at_turn = models.PositiveIntegerField(null=True, blank=True)
    source = models.CharField(max_length=20, default="page", help_text="page, api, openai, command, eval or fork")
    background = models.BooleanField(default=False, help_text="Gives way to runs that a person is waiting for.")
    dry_run = models.BooleanField(default=False)
    model = models.TextField(blank=True, help_text="The first agent's; the tags list every model that it uses.")
    idempotency_key = models.CharField(max_length=255, blank=True)
    request_digest = models.CharField(max_length=64, blank=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    reason = models.CharField(max_length=30, blank=True)
    created = models.DateTimeField(default=timezone.now)
    started = models.DateTimeField(null=True, blank=True)
    ended = models.DateTimeField(null=True, blank=True)
    seconds = models.FloatField(default=0, help_text="At work, so without any waiting.")
    turns = models.PositiveIntegerField(default=0)
    model_calls = models.PositiveIntegerField(default=0)
    input_tokens = models.BigIntegerField(null=True, blank=True)
    output_tokens = models.BigIntegerField(null=True, blank=True)
    cost = models.FloatField(null=True, blank=True, help_text="US dollars; empty where a price is unknown.")
    active_agent = models.TextField(blank=True)
    end_node = models.TextField(blank=True, help_text="The last of node_history.")
    title = models.CharField(max_length=TITLE_LENGTH, blank=True, help_text="The start of the task.")

    # The long columns come last: SQLite reads a row from its start, and only as far as it must.
    message = models.TextField(blank=True)
    findings = models.JSONField(default=list, blank=True, help_text="Their kinds, once the run has ended.")
    pending = models.JSONField(default=list, blank=True)
    node_history = models.JSONField(default=list, blank=True)
    agents = models.JSONField(default=dict, blank=True, help_text="By node: turns, seconds, calls, tokens and cost.")
    edges = models.JSONField(default=list, blank=True, help_text="Kind, source, target and count of each edge taken.")
    stand_ins = models.JSONField(null=True, blank=True, help_text="Replies, by tool, in place of the real tools.")
    metadata = models.JSONField(default=dict, blank=True, help_text="Its caller's own labels.")
    saved = models.JSONField(default=dict, blank=True, help_text="What it wrote to its thread's state.")
    task = models.TextField()
    output = models.TextField(blank=True)
    has_files = models.BooleanField(null=True, help_text="Saves a query for each run that has none.")
    reading = models.PositiveIntegerField(null=True, help_text="Of an observed run: how often its log was written.")

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-created"]
        indexes = [
            models.Index(fields=["created", "id", "version", "source", "dry_run"], name="run_by_date"),
            models.Index(fields=["owner", "created"], name="run_by_owner"),
            models.Index(fields=["team", "created"], name="run_by_team"),
            models.Index(fields=["version", "created"], name="run_by_version"),
            models.Index(fields=["status", "created"], name="run_by_status"),
            models.Index(fields=["reason", "created"], name="run_by_reason"),
            models.Index(fields=["owner", "status"], name="run_by_owner_and_status"),
            models.Index(fields=["thread", "number"], name="run_by_thread"),
            models.Index(fields=["team", "status"], condition=Q(for_team=True), name="run_for_team"),
            models.Index(fields=["guest", "team", "created"], condition=Q(guest__gt=""), name="run_by_guest"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["thread"], condition=Q(ended=None), name="one_unfinished_run_a_thread"),
            models.UniqueConstraint(
                fields=["owner", "idempotency_key"], condition=Q(idempotency_key__gt=""), name="one_run_a_key"
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return f"/runs/{self.id}/"

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def observed(self) -> bool:
        """It ran in another program. Its log is read from that program's spans, and replaced when more arrive."""
        return self.source == TRACE

    @property
    def open_question(self) -> dict[str, Any] | None:
        """The first of `pending` that a guest or a program may answer. Approvals and human steps are for users."""
        return next((asked for asked in self.pending if asked["kind"] == "question"), None)

    @property
    def remembered(self) -> dict[str, Any]:
        """The columns that say whose thread and memory it uses."""
        return {name: getattr(self, name) for name in ("owner_id", "team_id", "guest", "guest_space")}

    @property
    def guest_key(self) -> str:
        """Store it on whatever is made from this run, so that erasing its guest finds that. Empty with no guest."""
        return guest_key(self.team_id, self.guest_space, self.owner_id, self.guest) if self.guest else ""


class Tag(models.Model):
    """Something that a run is found by, of which it may have several."""

    class Kind(models.TextChoices):
        AGENT = "agent"
        MODEL = "model"
        FINDING = "finding"
        APPROVER = "approver"  # a username in lower case
        METADATA = "metadata"  # see `of_metadata`

    LENGTH = 500  # PostgreSQL cannot index a much longer text

    run = models.ForeignKey(Run, models.CASCADE, related_name="tags")
    kind = models.CharField(max_length=10, choices=Kind)
    value = models.CharField(max_length=LENGTH)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "value", "run"], name="each_tag_once")]

    def __str__(self) -> str:
        return f"{self.kind} {self.value}"

    @staticmethod
    def of_metadata(key: str, value: str) -> str:
        return json_digest([key, value])


class EventRow(models.Model):
    """One stored fact of a run. `body` is the event's JSON, less what `store/packing.py` keeps elsewhere."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveIntegerField()
    type = models.CharField(max_length=30)
    body = models.TextField()

    class Meta:
        verbose_name = "event"
        constraints = [models.UniqueConstraint(fields=["run", "seq"], name="each_seq_once")]

    def __str__(self) -> str:
        return f"{self.seq} {self.type}"


class EventText(ContentHolder):
    """Keeps a large text that the run's events refer to."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="texts", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "content"], name="each_text_once")]


class StoredFile(ContentHolder):
    """A file that a run was given or made, or an upload that no run has yet. Each run that has a file has a row."""

    NAME_LENGTH = 200

    key = models.UUIDField(db_index=True, help_text="The file's id, the same in every run that has it.")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="files")
    seq = models.PositiveIntegerField(default=0, help_text="Of the event after which it was made; 0 if it was given.")
    name = models.CharField(max_length=NAME_LENGTH)
    size = models.PositiveIntegerField()
    image = models.CharField(max_length=20, blank=True, help_text="Its media type, if it is an image that models take.")
    created = models.DateTimeField(default=timezone.now)
    returned = models.BooleanField(default=False, help_text="An HTTP or MCP tool returned it, so no guest gets it.")
    of_cases = models.BooleanField(default=False, help_text="It has no run, and is kept for its team's eval cases.")
    # Whose quota it counts against: a user's or a team's, and perhaps a guest's too.
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")
    guest = models.CharField(max_length=64, blank=True, db_index=True, help_text="See `Run.guest_key`.")

    def __str__(self) -> str:
        return self.name


class ExchangeRow(ContentHolder):
    """What later runs are shown of a run, or of a message that its caller supplied as history."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="exchanges")
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="exchanges", db_index=False)
    number = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["thread", "number"], name="each_exchange_once")]


class QuotedPiece(ContentHolder):
    """An exchange as later runs sent it to a model. Each wire format, and each shortening, is a variant."""

    exchange = models.ForeignKey(ExchangeRow, models.CASCADE, related_name="pieces", db_index=False)
    variant = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["exchange", "variant"], name="each_variant_once")]


class Lease(Leased):
    """The right to write an unfinished run. Whoever changes the run locks this row first."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="lease")
    seq = models.PositiveIntegerField(help_text="Of the last stored event.")
    waiting = models.BooleanField(default=False, help_text="For a person, so that no worker is needed.")
    offered = models.DateTimeField(null=True, blank=True, help_text="When it was last sent to the workers.")
    losses = models.PositiveIntegerField(default=0, help_text="Workers lost since the run last made progress.")

    objects = LeaseQuerySet["Lease"].as_manager()

    def __str__(self) -> str:
        return f"{self.run_id} at epoch {self.epoch}"


class Order(models.Model):
    """A stop or an answer, on its way to the run's worker."""

    STOP = ""

    run = models.ForeignKey(Run, models.CASCADE, related_name="orders", db_index=False)
    question = models.TextField(blank=True, help_text="The id that this answers; empty for a stop.")
    body = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "question"], name="each_order_once")]

    def __str__(self) -> str:
        return self.question or "stop"


class KeptMessage(models.Model):
    """What a guest wrote while their thread had an unfinished run. It becomes the next run's task."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="kept")
    text = models.TextField()
    inputs = models.JSONField(default=dict, blank=True)
    source = models.CharField(max_length=20)
    key = models.CharField(max_length=255, blank=True, help_text="Its idempotency key.")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+", help_text="Once it has been sent.")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Kept at {self.created:%Y-%m-%d %H:%M} UTC"


class CallSlot(models.Model):
    """A model call that holds, or queues for, its part of a limit. It lapses with its run's lease.

    A call outside any run, as an eval's judge makes, has a lease of its own in `expires`.
    """

    id = models.UUIDField(primary_key=True)
    lease = models.ForeignKey(Lease, models.DO_NOTHING, db_constraint=False, null=True, related_name="slots")
    epoch = models.PositiveIntegerField(default=0)
    expires = models.DateTimeField(null=True)
    pool = models.TextField(help_text="What is limited: a connection's calls, or a user's spending.")
    weight = models.FloatField(default=1, help_text="One call, or its estimated cost.")
    user_id = models.BigIntegerField(default=0)
    background = models.BooleanField()
    round = models.BigIntegerField(default=0, help_text="Each user gets one slot in a round.")
    asked = models.DateTimeField()
    held = models.BooleanField(default=False)

    objects = LeaseQuerySet["CallSlot"].as_manager()

    def __str__(self) -> str:
        return self.pool


class Memory(models.Model):
    """What agents remembered for one thread or, with no thread, for this user or guest with this team."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="memories")
    team = models.ForeignKey(Team, models.CASCADE, related_name="memories")
    thread = models.ForeignKey(Thread, models.CASCADE, null=True, blank=True, related_name="memories")
    guest = models.CharField(max_length=GUEST_LENGTH, blank=True)
    guest_space = models.CharField(max_length=10, choices=GuestSpace, blank=True, db_default="")
    key = models.TextField()
    value = models.TextField()
    updated = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name_plural = "memories"
        indexes = [models.Index(fields=["owner", "team", "guest", "thread"], name="memory_by_person")]

    def __str__(self) -> str:
        return self.key


def _random_id() -> str:
    return secrets.token_urlsafe(9)


class MemoryValue(models.Model):
    """A value that a fact has had. Logs hold only its id, which is random so that no later value can take it over."""

    id = models.CharField(primary_key=True, max_length=12, default=_random_id)
    memory = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="values")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+", help_text="Until it is remembered.")
    key = models.TextField()
    value = models.TextField()
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.key


class Spend(models.Model):
    """What a user's model calls cost in one month. It is kept apart from runs, so deleting them gives nothing back."""

    user = models.ForeignKey(User, models.CASCADE, related_name="spends", db_index=False)
    month = models.DateField(help_text="Its first day, in UTC.")
    dollars = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "month"], name="one_spend_a_month")]

    def __str__(self) -> str:
        return f"{self.month:%Y-%m}: ${self.dollars:.2f}"
