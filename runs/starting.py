"""Making a new run from a task."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404

from designer.access import teams_for
from designer.connections import catalog
from designer.models import Version
from runs import dispatch, memory, start_checks
from runs.access import thread_or_404
from runs.memory import Memories
from runs.models import GUEST_LENGTH, TITLE_LENGTH, Run, Tag, Thread
from runs.store import append, exchanges, log
from swarmstudio.engine import threads
from swarmstudio.engine.events import Event, Exchange, RunStarted, stamp
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.engine.state.fold import fold
from swarmstudio.errors import Refused
from swarmstudio.text import shorten, storable, storable_value

KEY_LENGTH = 255


def start_run(
    user: User,
    version: Version,
    task: str,
    *,
    model: str | None = None,
    inputs: Mapping[str, str] | None = None,
    thread: Thread | UUID | str | None = None,
    history: Sequence[Exchange] = (),
    guest: str = "",
    source: str = "page",
    idempotency_key: str | None = None,
    stand_ins: Mapping[str, str] | None = None,
    background: bool = False,
) -> Run:
    """Store a run and offer it to the workers. A key that was used for the same request gives that request's run."""
    start_checks.check_size(task, inputs or {})
    if len(guest) > GUEST_LENGTH:
        raise Refused(f"A guest's id can be at most {GUEST_LENGTH} characters.")
    check_access(user, version)
    if thread and not isinstance(thread, Thread):
        thread = thread_or_404(user, thread)
    run = Run(
        owner=user, team=version.team, version=version, source=source, background=background, guest=storable(guest)
    )
    run.task, run.stand_ins = storable(task), None if stand_ins is None else storable_value(dict(stand_ins))
    start = RunStarted(
        task=run.task,
        inputs=storable_value({name: value for name, value in (inputs or {}).items() if value.strip()}),
        default_model=catalog.default_model(user),
        model=storable(model) if model else None,
        history=list(history),
    )
    if idempotency_key:
        run.idempotency_key, run.request_digest = storable(idempotency_key), _digest(run, start, thread or None)
    if earlier := _same_request(run):
        return earlier
    graph = Graph(version.spec)
    models = check_models(run, graph, start)
    with transaction.atomic():
        lock(user)
        if earlier := _same_request(run):
            return earlier
        run.thread = _continue(thread, run, graph, start) if isinstance(thread, Thread) else _new_thread(run)
        start.inputs, start.guest = storable_value(graph.input_defaults) | start.inputs, run.guest or None
        start_checks.check_inputs(graph, start.inputs)
        start.memory = memory.recall(run)
        run.number = next_number(run.thread, skipped=len(history))
        store(run, [stamp(start, 1, run.created)], models, start.memory)
        exchanges.add(run, history, run.number - len(history))
    return run


def check_access(user: User, version: Version) -> None:
    if not teams_for(user).filter(id=version.team_id).exists():
        raise Http404("There is no such team. It may have been deleted, or no longer be shared with you.")


def check_models(run: Run, graph: Graph, start: RunStarted) -> list[str]:
    """Gives the models that the run will use, and notes them on it."""
    models = graph.models(start.default_model, start.model) or ([start.model] if start.model else [])
    run.model, run.dry_run = models[0] if models else "", DRY_RUN in models
    start_checks.check_team(run.owner, run.version, run.dry_run)
    if not (run.forked_from and run.forked_from.dry_run):
        start_checks.check_default_model(run, graph, start)
    start_checks.check_models(run.owner, graph, models)
    return models


def lock(user: User) -> None:
    """One start at a time for each user, so that their keys, threads and count of runs cannot race."""
    User.objects.select_for_update(no_key=True).values("id").get(id=user.id)


def _digest(run: Run, start: RunStarted, thread: Thread | UUID | str | None) -> str:
    history = [exchange.model_dump(exclude={"number"}) for exchange in start.history]
    request = [
        str(run.team_id),
        start.task,
        start.model,
        start.inputs,
        history,
        str(thread),
        *filter(None, [run.guest]),
    ]
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()


def _same_request(run: Run) -> Run | None:
    if not run.idempotency_key:
        return None
    if len(run.idempotency_key) > KEY_LENGTH:
        raise Refused(f"An idempotency key can be at most {KEY_LENGTH} characters.")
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
    # An eval's conversations are made up, and a chat completion that names no user may come from anyone.
    is_apart = run.source == "eval" or (run.source == "openai" and not run.guest)
    return Thread.objects.create(owner=run.owner, team=run.team, guest=run.guest, shares_memory=not is_apart)


def _continue(thread: Thread, run: Run, graph: Graph, start: RunStarted) -> Thread:
    """Fill in what the run starts from. The history is not among it: that is built whenever the log is read."""
    thread = thread_or_404(run.owner, thread.id)
    if thread.team_id != run.team_id:
        raise Refused(f"This thread is with another team, {thread.team}.", code="other_team")
    if run.guest and run.guest != thread.guest:
        raise Refused("This thread is with another guest.", code="other_guest")
    if thread.runs.filter(ended=None).exists():
        raise Refused("This thread has an unfinished run. Wait for it, answer it or stop it.", 409, "thread_busy")
    run.guest = thread.guest
    if previous := thread.runs.as_chat().select_for_update(no_key=True).last():
        state = fold(log.read(previous.id, history=False))
        carried = threads.carry_on(graph, Graph(previous.version.spec), state)
        start.entry, start.inputs, start.state = carried.entry, carried.inputs | start.inputs, carried.state
        if carried.history and not previous.exchanges.filter(number=previous.number).exists():
            exchanges.add(previous, carried.history, previous.number)
    return thread


def next_number(thread: Thread, skipped: int = 0) -> int:
    """The caller holds its owner's `lock`."""
    thread.length += skipped + 1
    thread.save(update_fields=["length"])
    return thread.length


def store(run: Run, events: Sequence[Event], models: Sequence[str], shown: Memories, source: Run | None = None) -> None:
    """Save the run with the events that it starts from, and offer it. See `append.begin` for the last two."""
    if not run.background:
        start_checks.check_room(run.owner)
    run.title = shorten(" ".join(run.task[: 10 * TITLE_LENGTH].split()), TITLE_LENGTH)
    run.save(force_insert=True)
    append.begin(run, events, shown, source)
    append.tag(run, [(Tag.Kind.MODEL, name) for name in models])
    dispatch.offer(run)
