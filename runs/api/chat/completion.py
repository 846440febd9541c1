"""One chat completion: the run that its message starts or goes to, and the text of its reply."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest

from designer.access import published_version
from designer.models import Team
from runs import actions
from runs.access import Actor, Guest, TeamActor
from runs.api.chat import json_output, replies
from runs.api.chat.bookmarks import Bookmarks
from runs.api.chat.request import ChatRequest, Conversation
from runs.chat import budgets
from runs.chat.models import Bookmark
from runs.guests import messages
from runs.guests.messages import Sent
from runs.models import Run, Thread
from runs.store import log
from swarmstudio.accounts.lockout import client_address
from swarmstudio.accounts.tokens import in_header
from swarmstudio.engine.events import Answered
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner.streaming import joined, output_so_far
from swarmstudio.errors import Refused
from swarmstudio.web.requests import studio_address

_WAITS = "This is waiting for a person's approval. Write again later for the answer."
_KEPT = "Your message is kept, and will be answered next. Write again later for the answer."


@dataclass(frozen=True)
class Completion:
    actor: Actor
    chat: ChatRequest
    sent: Sent
    graph: Graph
    url: str  # of the run; empty for a guest
    bookmarks: Bookmarks | None  # None with no guest
    after: Bookmark | None
    owed: str  # what the thread has said since its client was told to wait

    def text(self, output: str) -> str:
        """The reply, as far as the run's output has come. The part that an earlier reply gave is left out."""
        had = self.after.sent if self.after and self.after.run_id == self.sent.run.id else 0
        return _paragraphs(self.owed, output[had:].lstrip() if had else output)

    def finish(self, run: Run, streamed: str = "") -> str:
        """The whole reply, once the run has settled. Raises Refused if there is none."""
        if notice := self._notice(run) if run.status == Run.Status.WAITING else "":
            output = joined(output_so_far(*log.graph_and_state(run), {}))
        else:
            replies.require_answer(run, self.url)
            output, notice = run.output, _KEPT if self.sent.how == "kept" else ""
        reply = _paragraphs(self.text(output), notice)
        if self.chat.json_schema is not None:
            json_output.check(reply := output, self.chat.json_schema)
        if not reply.startswith(streamed):
            raise Refused("The reply broke off, and what followed it was different. Ask again.", 502, "reply_changed")
        if self.bookmarks:
            self.bookmarks.leave(self.after, run, reply, len(output) if notice else None)
        return reply

    def _notice(self, run: Run) -> str:
        """What a guest is told of a run that waits. Any other caller gets an error with the run's address."""
        if self.bookmarks is None or self.chat.json_schema is not None:
            return ""
        if question := run.open_question:
            return str(question["prompt"])
        return _WAITS if run.for_team else ""


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def begin(request: HttpRequest, actor: Actor, team: Team, chat: ChatRequest) -> Completion:
    graph, conversation = Graph(published_version(team).spec), chat.conversation
    if chat.json_schema is not None:
        json_output.require_schema(graph, chat.json_schema)
    bookmarks = _bookmarks(request, actor, team, chat, conversation)
    after = bookmarks.find() if bookmarks else None
    sent = _send(request, actor, team, chat, conversation, after.thread if after else None)
    run = sent.run
    if after and after.thread_id != run.thread_id:
        after = None
    if run.version_id != team.published_id:
        graph = Graph(run.version.spec)
    url = "" if isinstance(actor, Guest) else studio_address(request) + run.get_absolute_url()
    return Completion(actor, chat, sent, graph, url, bookmarks, after, _owed(after, run))


def _bookmarks(
    request: HttpRequest, actor: Actor, team: Team, chat: ChatRequest, conversation: Conversation
) -> Bookmarks | None:
    credential = in_header(request.headers.get("Authorization", "")) or str(request.user.pk)
    if isinstance(actor, Guest):
        whose: list[object] = [credential]
    elif chat.guest:
        whose = [credential, str(team.id), chat.guest, chat.inputs or {}, conversation.instructions]
    else:
        return None
    return Bookmarks(whose, conversation, request.headers.get("Idempotency-Key"))


def _send(
    request: HttpRequest, actor: Actor, team: Team, chat: ChatRequest, conversation: Conversation, thread: Thread | None
) -> Sent:
    task, key = conversation.task, request.headers.get("Idempotency-Key")
    files = chat.files(with_earlier=thread is None)
    if isinstance(actor, Guest):
        address = client_address(request) or ""
        return budgets.send(
            actor, task, source=budgets.FROM_A_CLIENT, address=address, thread=thread, key=key, files=files
        )
    if isinstance(actor, TeamActor) and thread:
        guest = Guest(team, chat.guest, chat.inputs or {})
        return messages.send(guest, task, files=files, source="openai", thread=thread, key=key)
    if files and thread and thread.runs.filter(ended=None).exists():
        raise Refused("Files can be sent only once the last message has its answer.", 409, "files_must_wait")
    waiting = thread.runs.filter(status=Run.Status.WAITING).first() if thread else None
    if waiting and (question := waiting.open_question):
        return Sent("answered", actions.answer_run(waiting, actor, Answered(id=question["id"], text=task)))
    thread = None if waiting else thread
    given: dict[str, Any] = {"inputs": chat.inputs, "guest": chat.guest, "source": "openai", "idempotency_key": key}
    given |= {"files": files, "thread": thread, "history": () if thread else conversation.history}
    if isinstance(actor, User):
        return Sent("started", actions.start_run(actor, published_version(team), task, **given))
    return Sent("started", actions.start_team_run(actor, task, **given))


def _owed(after: Bookmark | None, run: Run) -> str:
    if after is None or after.sent is None:
        return ""
    between = after.thread.runs.as_chat().filter(number__range=(after.run.number, run.number - 1), status="completed")
    outputs = between.values_list("id", "output")
    return _paragraphs(*(output[after.sent if id == after.run_id else 0 :].strip() for id, output in outputs))
