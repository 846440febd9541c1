"""Making a new run from a task."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from designer.access import published_version, teams_for
from designer.connections import catalog
from designer.models import Team, Version
from runs import dispatch, memory, start_checks
from runs.access import Actor, Guest, TeamActor, thread_or_404
from runs.memory import Memories
from runs.models import TITLE_LENGTH, GuestSpace, Run, Tag, Thread
from runs.store import append, exchanges, log
from runs.store.files import GivenFile, attach, gather, reference
from swarmstudio.database.prepared import first, prepared
from swarmstudio.engine import tasks, threads
from swarmstudio.engine.events import Event, Exchange, RunStarted, stamp
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.engine.state.fold import fold
from swarmstudio.errors import Refused
from swarmstudio.json_values import json_digest
from swarmstudio.text import shorten, storable, storable_value

KEY_LENGTH = 255


def start_run(
    user: User,
    version: Version,
    task: str,
    *,
    files: Sequence[GivenFile] = (),
    model: str | None = None,
    inputs: Mapping[str, str] | None = None,
    thread: Thread | UUID | str | None = None,
    history: Sequence[Exchange] = (),
    guest: str = "",
    metadata: Mapping[str, str] | None = None,
    source: str = "page",
    idempotency_key: str | None = None,
    stand_ins: Mapping[str, str] | None = None,
    background: bool = False,
) -> Run:
    """Store a run and offer it to the workers. A key that was used for the same request gives that request's run."""
    check_access(user, version)
    run = Run(owner=user, team=version.team, version=version, source=source, background=background)
    run.guest_space = GuestSpace.OWNER
    run.stand_ins = None if stand_ins is None else storable_value(dict(stand_ins))
    start = _fill(run, task, inputs or {}, history, guest, metadata or {})
    start.model = storable(model) if model else None
    return _start(user, run, start, files, thread, idempotency_key)


def start_team_run(
    actor: TeamActor | Guest,
    task: str,
    *,
    source: str,
    files: Sequence[GivenFile] = (),
    inputs: Mapping[str, str] | None = None,
    thread: Thread | UUID | str | None = None,
    history: Sequence[Exchange] = (),
    guest: str = "",
    metadata: Mapping[str, str] | None = None,
    idempotency_key: str | None = None,
) -> Run:
    """A run of the published version that belongs to the team. A `Guest` brings their own id and inputs.

    The refusals are written for the team's owner: see `runs.guests.messages.for_guest`.
    """
    team = first(_as_published(actor.team.id))
    if team is None or team.deleted_at or not team.owner.is_active:
        raise Http404("There is no such team.")
    run = Run(owner=team.owner, team=team, version=published_version(team), source=source, for_team=True)
    run.guest_space = GuestSpace.TEAM
    if isinstance(actor, Guest):
        guest, inputs, history, run.guest_space = actor.id, actor.inputs, (), actor.space
    start = _fill(run, task, inputs or {}, history, guest, metadata or {})
    return _start(actor, run, start, files, thread, idempotency_key)


@prepared
def _as_published(team_id: UUID) -> QuerySet[Team]:
    return Team.objects.select_related("owner", "published").defer("draft", "typed").filter(id=team_id)


def _fill(
    run: Run, task: str, inputs: Mapping[str, str], history: Sequence[Exchange], guest: str, metadata: Mapping[str, str]
) -> RunStarted:
    tasks.check_size(task, inputs)
    start_checks.check_labels(guest, metadata)
    run.task, run.guest, run.metadata = storable(task), storable(guest), storable_value(dict(metadata))
    return RunStarted(
        task=run.task,
        inputs=storable_value({name: value for name, value in inputs.items() if value.strip()}),
        default_model=catalog.default_model(run.owner),
        history=list(history),
    )


def _start(
    actor: Actor,
    run: Run,
    start: RunStarted,
    files: Sequence[GivenFile],
    thread: Thread | UUID | str | None,
    key: str | None,
) -> Run:
    thread, history = thread_or_404(actor, str(thread)) if thread else None, start.history
    attachments = gather(actor, files)
    start.files, run.has_files = [reference(file.row) for file in attachments], bool(attachments)
    if key:
        contents = [(file.row.name, file.row.content_id) for file in attachments]
        run.idempotency_key, run.request_digest = stored_key(actor, key), _digest(run, start, thread, contents)
    if earlier := _same_request(run):
        return earlier
    graph, given = Graph(run.version.spec), start.inputs
    models = check_models(run, graph, start)
    with transaction.atomic():
        lock(run.owner)
        if earlier := _same_request(run):
            return earlier
        run.thread = _continue(thread_or_404(actor, thread.id), run, graph, start) if thread else _new_thread(run)
        # What an earlier token granted a guest does not outlast that token.
        inputs = given if isinstance(actor, Guest) else start.inputs
        start.inputs, start.guest = storable_value(graph.input_defaults) | inputs, run.guest or None
        tasks.check_inputs(graph, start.inputs)
        start.memory = memory.recall(run)
        run.number = next_number(run.thread, skipped=len(history))
        store(run, [stamp(start, 1, run.created)], models, start.memory)
        exchanges.add(run, history, run.number - len(history))
        if attachments:
            attach(run, attachments)
    return run


def check_access(user: User, version: Version) -> None:
    if not _teams(user.id, version.team_id):
        raise Http404("There is no such team. It may have been deleted, or no longer be shared with you.")


@prepared
def _teams(user_id: int, team_id: UUID) -> QuerySet[Team, UUID]:
    return teams_for(user_id).filter(id=team_id).values_list("id", flat=True)


def check_models(run: Run, graph: Graph, start: RunStarted) -> list[str]:
    """Gives the models that the run will use, and notes them on it."""
    models = graph.models(start.default_model, start.model) or ([start.model] if start.model else [])
    run.model, run.dry_run = models[0] if models else "", DRY_RUN in models
    if not (run.forked_from and run.forked_from.dry_run):
        start_checks.check_default_model(run, graph, start)
    start_checks.check_team(run.owner, run.version, run.dry_run, run.for_team)
    start_checks.check_models(run.owner, graph, models)
    return models


def lock(user: User) -> None:
    """One start at a time for each user, so that their keys, threads and count of runs cannot race."""
    if not _locked(user.id):
        raise User.DoesNotExist


@prepared
def _locked(user_id: int) -> QuerySet[User, int]:
    return User.objects.select_for_update(no_key=True).filter(id=user_id).values_list("id", flat=True)


def stored_key(actor: Actor, key: str) -> str:
    """Keys are unique for a run's owner, so each team and each of its guests needs a space of its own."""
    if len(key) > KEY_LENGTH:
        raise Refused(f"An idempotency key can be at most {KEY_LENGTH} characters.")
    if isinstance(actor, User):
        return storable(key)
    whose = [actor.space, actor.id] if isinstance(actor, Guest) else []
    return json_digest([str(actor.team.id), *whose, key])


def _digest(run: Run, start: RunStarted, thread: Thread | None, files: Sequence[tuple[str, str]]) -> str:
    history = [exchange.model_dump(exclude={"number"}) for exchange in start.history]
    request = [
        str(run.team_id),
        start.task,
        start.model,
        start.inputs,
        history,
        str(thread),
        *filter(None, [run.guest, run.metadata, files]),
    ]
    return json_digest(request)


def _same_request(run: Run) -> Run | None:
    if not run.idempotency_key:
        return None
    keyed = Run.objects.filter(owner=run.owner, idempotency_key__gt="")
    earlier = keyed.filter(idempotency_key=run.idempotency_key).order_by().first()
    # A retry that comes after a publish finds a newer version, and is still the same request.
    if earlier and (
        earlier.request_digest != run.request_digest
        or run.version_id not in (earlier.version_id, run.team.published_id)
    ):
        message = f"This idempotency key was used for a different request, which started run {earlier.id}."
        raise Refused(message, 409, "idempotency_key_reused")
    return earlier


def _new_thread(run: Run) -> Thread:
    # An eval's conversations are made up, and a team's run or a chat completion with no guest may come from anyone.
    is_apart = run.source == "eval" or ((run.for_team or run.source == "openai") and not run.guest)
    return Thread.objects.create(**run.remembered, for_team=run.for_team, shares_memory=not is_apart)


def _continue(thread: Thread, run: Run, graph: Graph, start: RunStarted) -> Thread:
    """Fill in what the run starts from. The history is not among it: that is built whenever the log is read."""
    if thread.team_id != run.team_id:
        raise Refused(f"This thread is with another team, {thread.team}.", code="other_team")
    if run.guest and (run.guest, run.guest_space) != (thread.guest, thread.guest_space):
        raise Refused("This thread is with another guest.", code="other_guest")
    if unfinished_in(thread.id):
        raise Refused("This thread has an unfinished run. Wait for it, answer it or stop it.", 409, "thread_busy")
    run.guest, run.guest_space = thread.guest, thread.guest_space
    if previous := first(_locked_last(thread.id)):
        state = fold(log.read(previous.id, history=False))
        carried = threads.carry_on(graph, Graph(previous.version.spec), state)
        start.entry, start.inputs, start.state = carried.entry, carried.inputs | start.inputs, carried.state
        if carried.history and not exchanges.own_exchange(previous.id, previous.number):
            exchanges.add(previous, carried.history, previous.number)
    return thread


@prepared
def unfinished_in(thread_id: UUID) -> QuerySet[Run]:
    return Run.objects.filter(thread=thread_id, ended=None)


@prepared
def _locked_last(thread_id: UUID) -> QuerySet[Run]:
    runs = Run.objects.filter(thread=thread_id).as_chat().select_related("version")
    return runs.select_for_update(no_key=True, of=["self"]).reverse()[:1]


def next_number(thread: Thread, skipped: int = 0) -> int:
    """The caller holds its owner's `lock`."""
    thread.length += skipped + 1
    thread.save(update_fields=["length"])
    return thread.length


def store(run: Run, events: Sequence[Event], models: Sequence[str], shown: Memories, source: Run | None = None) -> None:
    """Save the run with the events that it starts from, and offer it. See `append.begin` for the last two."""
    if not run.background:
        start_checks.check_room(run)
    run.title = shorten(" ".join(run.task[: 10 * TITLE_LENGTH].split()), TITLE_LENGTH)
    run.save(force_insert=True)
    append.begin(run, events, shown, source)
    labels = [(Tag.Kind.METADATA, Tag.of_metadata(*pair)) for pair in run.metadata.items()]
    append.tag(run, [*((Tag.Kind.MODEL, name) for name in models), *labels])
    dispatch.offer(run)
