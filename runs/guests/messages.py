"""What becomes of a guest's message: it starts a run, answers a question, or is kept until the thread is free."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from runs import actions, starting
from runs.access import Guest, runs_for, thread_or_404
from runs.models import GuestSpace, KeptMessage, Run, Thread
from runs.store import lease as leases
from runs.store.files import GivenFile
from swarmstudio.database.prepared import first, prepared
from swarmstudio.engine import tasks
from swarmstudio.engine.events import Answered
from swarmstudio.errors import Refused
from swarmstudio.text import storable

MOST_KEPT = 20

# Refusals about what the guest sent. Any other is about the team's setup or its owner's money.
_ABOUT_THE_MESSAGE = (
    "empty_task",
    "too_large",
    "too_many_messages",
    "bad_answer",
    "idempotency_key_reused",
    "empty_file",
    "files_must_wait",
)


@dataclass(frozen=True)
class Sent:
    how: Literal["started", "answered", "kept"]
    run: Run  # for a kept message, the one that it waits for


def send(
    guest: Guest,
    text: str,
    *,
    source: str,
    thread: Thread | UUID | str | None = None,
    key: str | None = None,
    files: Sequence[GivenFile] = (),
) -> Sent:
    """The same `key` again changes nothing. Pass any refusal through `for_guest` before showing it."""
    if not thread:
        return Sent("started", actions.start_team_run(guest, text, files=files, source=source, idempotency_key=key))
    tasks.check_size(text, {})
    with transaction.atomic():
        starting.lock(guest.team.owner)
        thread = thread_or_404(guest, str(thread))
        message = KeptMessage(thread=thread, text=storable(text), inputs=dict(guest.inputs), source=source)
        message.key = starting.stored_key(guest, key) if key else ""
        run = first(starting.unfinished_in(thread.id))
        if earlier := _sent_before(guest, message, run):
            return earlier
        if run and leases.lock(run.id):
            if files:
                raise Refused("Files can be sent only once the last message has its answer.", 409, "files_must_wait")
            run.refresh_from_db()
            return _answer_or_keep(guest, run, message)
        return Sent("started", _start(guest, thread, [*kept_in(thread), message], key, files))


def kept_in(thread: Thread) -> list[KeptMessage]:
    """Those that no run has been given yet."""
    return _kept(thread.id)


@prepared
def _kept(thread_id: UUID) -> QuerySet[KeptMessage]:
    return KeptMessage.objects.filter(thread=thread_id, run=None)


@transaction.atomic
def send_kept(thread_id: UUID | str) -> None:
    """Raises Refused if the team cannot run. The messages then stay, and go with the guest's next one."""
    thread = Thread.objects.select_related("owner", "team").filter(id=thread_id, team__deleted_at=None).first()
    if thread is None or not thread.owner.is_active:
        return
    starting.lock(thread.owner)
    if (messages := kept_in(thread)) and not starting.unfinished_in(thread.id):
        anonymous = thread.guest_space == GuestSpace.ANONYMOUS
        _start(Guest(thread.team, thread.guest, messages[-1].inputs, anonymous), thread, messages, None)


def for_guest(refused: Refused) -> Refused:
    """A refusal with nothing in it about the team's setup."""
    if refused.code in _ABOUT_THE_MESSAGE:
        return refused
    if refused.code == "guest_quota":
        return Refused("There is no room for more of your files. You can still send text.", 413, refused.code)
    status = 429 if refused.status == 429 else 503
    return Refused("This assistant cannot answer at the moment. Please try again later.", status, "not_available")


def _sent_before(guest: Guest, message: KeptMessage, unfinished: Run | None) -> Sent | None:
    if not message.key:
        return None
    keyed = runs_for(guest).filter(owner=message.thread.owner_id, idempotency_key__gt="")
    if started := keyed.filter(idempotency_key=message.key).first():
        return Sent("started", started)
    if earlier := message.thread.kept.filter(key=message.key).first():
        if earlier.run:
            return Sent("answered" if earlier.run.created <= earlier.created else "started", earlier.run)
        return Sent("kept", unfinished or message.thread.runs.as_chat().latest("number"))
    return None


def _answer_or_keep(guest: Guest, run: Run, message: KeptMessage) -> Sent:
    if question := run.open_question:
        actions.answer_run(run, guest, Answered(id=question["id"], text=message.text))
        if message.key:  # so that a retry is not taken for a new message
            KeptMessage.objects.create(thread=message.thread, key=message.key, source=message.source, run=run)
        return Sent("answered", run)
    messages = [*kept_in(message.thread), message]
    if len(messages) > MOST_KEPT:
        raise Refused("Please wait for an answer before you write more.", 429, "too_many_messages")
    tasks.check_size(_joined(messages), {})
    message.save()
    return Sent("kept", run)


def _start(
    guest: Guest, thread: Thread, messages: list[KeptMessage], key: str | None, files: Sequence[GivenFile] = ()
) -> Run:
    source = messages[-1].source
    run = actions.start_team_run(
        guest, _joined(messages), files=files, source=source, thread=thread, idempotency_key=key
    )
    if any(message.pk for message in messages):
        thread.kept.filter(run=None).update(run=run, text="", inputs={})
    return run


def _joined(messages: list[KeptMessage]) -> str:
    return "\n\n".join(message.text for message in messages)
