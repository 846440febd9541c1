"""Making a run from the first events of another: a fork, or a stopped run continued."""

import hashlib
from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction

from designer.connections import catalog
from designer.models import Version
from runs import memory, starting
from runs.access import is_in_charge, require_ours, run_or_404
from runs.models import Run, Thread
from runs.store import exchanges, files, log, summary
from swarmstudio.engine import forks, tasks
from swarmstudio.engine.events import Event, Forked
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.fold import fold
from swarmstudio.engine.state.records import State
from swarmstudio.errors import Refused

# How many of a run's forks, and of theirs, are searched for the tools that they ran.
_RELATIVES = 50


def fork_run(run: Run, user: User, change: forks.Change, version: Version | None = None) -> Run:
    """A new run, which belongs to `user`. With `version`, it goes on under that one.

    The owner's Continue takes today's team and default model. That of a thread's latest run stays in the thread, and
    happens once; if the run belongs to its team, any editor may continue it, and it stays the team's. Every other
    fork has a new thread.
    """
    source = run_or_404(user, run.id)
    require_ours(source, "forked or continued")
    is_own_continue = change.turn is None and is_in_charge(user, source)
    if is_own_continue and source.continued:
        return _continuation(source, change)
    version = version or (_newest_version(source) if is_own_continue else source.version)
    if version.team_id != source.team_id:
        raise Refused("A fork can go on only under a version of the same team.")
    if not (user.is_staff and version.id == source.version_id):
        starting.check_access(user, version)
    fork = Run(owner=user, team=version.team, version=version, source="fork", task=source.task, guest=source.guest)
    fork.forked_from, fork.stand_ins = source, source.stand_ins
    fork.guest_space, fork.metadata = source.guest_space, source.metadata
    is_public = version.id in (source.version_id, source.team.published_id)
    if source.for_team and is_own_continue and is_public and is_latest(source):
        fork.owner, fork.for_team = source.owner, True
    default_model = catalog.default_model(fork.owner) if is_own_continue else None
    graph, original = Graph(version.spec), log.read(source.id)
    *copied, forked = _forked(graph, original, source, change, default_model)
    assert isinstance(forked, Forked)
    forked.already_ran = already_ran(source, fold(original), forks.shared_length(original, copied))
    state = fold([*copied, forked])
    tasks.check_inputs(graph, state.start.inputs)
    models = starting.check_models(fork, graph, state.start)
    fork.forked_at_turn, fork.has_files = forked.turn, source.has_files
    for name, value in summary.columns(graph, state).items():
        setattr(fork, name, value)
    with transaction.atomic():
        starting.lock(fork.owner)
        source = run_or_404(user, source.id)
        if is_own_continue and source.continued:
            return _continuation(source, change)
        if is_own_continue and is_latest(source) and fork.for_team == source.for_team:
            _take_its_place(source, fork, forked, change)
        else:
            _branch_off(source, fork, forked, state)
        shown = state.memory if forked.memory is None else forked.memory
        starting.store(fork, [*copied, forked], models, shown, source)
        if source.has_files:
            files.inherit(fork, source, forks.shared_length(original, copied))
    return fork


def is_latest(run: Run) -> bool:
    return not Run.objects.filter(thread=run.thread_id, number__gt=run.number).exists()


def already_ran(source: Run, state: State, after: int) -> list[str]:
    """The tools that a fork could repeat: those that ran after this seq, in the run or in an earlier fork of it."""
    names = set(state.fork.already_ran if state.fork else ()) | _really_ran(source, state, after)
    parents, room = [source.id], _RELATIVES
    while relatives := list(Run.objects.filter(forked_from__in=parents).select_related("version")[:room]):
        for relative in relatives:
            theirs = fold(log.read(relative.id, history=False))
            names |= _really_ran(relative, theirs, theirs.fork.seq if theirs.fork else 0)
        parents, room = [relative.id for relative in relatives], room - len(relatives)
    return sorted(names)


def _really_ran(run: Run, state: State, after: int) -> set[str]:
    is_pretended = run.dry_run or run.stand_ins is not None
    return set() if is_pretended else forks.unrepeatable_after(Graph(run.version.spec), state, after)


def _newest_version(run: Run) -> Version:
    published = run.team.published
    return published if published and published.number > run.version.number else run.version


def _forked(graph: Graph, events: Sequence[Event], source: Run, change: forks.Change, model: str | None) -> list[Event]:
    try:
        return forks.fork(graph, events, str(source.id), change, model)
    except ValueError as error:
        raise Refused(str(error), code="bad_fork") from error


def _take_its_place(source: Run, fork: Run, forked: Forked, change: forks.Change) -> None:
    Run.objects.filter(id=source.id).update(continued=True)
    fork.thread, fork.request_digest = source.thread, _digest(change)
    fork.number = starting.next_number(fork.thread)
    if forked.memory is None:
        forked.memory = memory.recall(fork)
    else:
        facts = forked.memory.get("thread", {})
        fork.thread.memories.exclude(key__in=facts).delete()
        memory.keep(fork, "thread", facts)


def _branch_off(source: Run, fork: Run, forked: Forked, state: State) -> None:
    if fork.for_team:
        raise Refused("This thread has just had another message. Fork the run at a turn instead.", 409, "conflict")
    fork.number = source.number
    fork.thread = Thread.objects.create(
        **fork.remembered,
        # Someone's trial must not change what the team remembers about its guest.
        shares_memory=source.thread.shares_memory and not source.for_team,
        length=source.number,
        inherits=exchanges.inheritance(source),
    )
    if forked.memory is None and (kept := memory.for_fork(source, fork, state.memory)) != state.memory:
        forked.memory = kept
    memory.keep(fork, "thread", (state.memory if forked.memory is None else forked.memory).get("thread", {}))


def _continuation(source: Run, change: forks.Change) -> Run:
    """The same request again gives the same run."""
    found = source.forks.filter(thread=source.thread_id).first()
    if found and found.request_digest == _digest(change):
        return found
    where = f"as run {found.id}" if found else "by a run that has since been deleted"
    refusal = Refused(f"This run was already continued, {where}. Fork it at a turn instead.", 409, "already_continued")
    refusal.url = found.get_absolute_url() if found else ""
    raise refusal


def _digest(change: forks.Change) -> str:
    return hashlib.sha256(change.model_dump_json(include=set(forks.Change.model_fields)).encode()).hexdigest()
