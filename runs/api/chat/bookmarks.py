"""Finding the thread that a request's earlier messages came from. Clients send those, and never a thread's id."""

from dataclasses import dataclass
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from runs.api.chat.request import Conversation
from runs.chat.models import Bookmark
from runs.models import Run
from swarmstudio.database.prepared import first, prepared
from swarmstudio.json_values import json_digest

# Two conversations that agree in so many exchanges, and in their length, are the same.
_COMPARED = 50
_CANDIDATES = 20


@dataclass(frozen=True)
class Bookmarks:
    """Those of one credential, team, guest and set of inputs."""

    whose: object
    conversation: Conversation
    idempotency_key: str | None

    def find(self) -> Bookmark | None:
        """A client may leave out the oldest exchanges, but those that it sends must be the thread's last."""
        sent = self._earlier
        if not sent:
            return None
        compared = sent[-_COMPARED:]
        for bookmark in _candidates(self._key(sent[-1]), len(sent)):
            if bookmark.exchanges[-len(compared) :] == compared and self._is_at_the_end(bookmark):
                return bookmark
        return None

    def leave(self, after: Bookmark | None, run: Run, reply: str, sent: int | None) -> None:
        latest = _short(self.conversation.task, reply)
        earlier, length = (after.exchanges, after.length) if after else (self._earlier, len(self._earlier))
        bookmark = Bookmark(thread_id=run.thread_id, run=run, key=self._key(latest), length=length + 1, sent=sent)
        bookmark.exchanges, bookmark.asked_with = [*earlier, latest][-_COMPARED:], self._asked_with
        try:
            with transaction.atomic():
                # The one before stays, for a retry of this request.
                Bookmark.objects.filter(thread=run.thread_id).exclude(id=after.id if after else 0).delete()
                bookmark.save()
        except IntegrityError:
            pass  # its run was deleted meanwhile

    def _is_at_the_end(self, bookmark: Bookmark) -> bool:
        """A later run does not count if it gave the client no reply, or if the reply is still owed."""
        thread = bookmark.thread
        if later := first(_next_bookmark(thread.id, bookmark.id)):
            return bool(later.asked_with) and later.asked_with == self._asked_with
        if bookmark.run.number == thread.length:
            return True
        runs = thread.runs.filter(number__gt=bookmark.run.number).exclude(status__in=("failed", "cancelled"))
        if self.idempotency_key:  # a retry may come while the first try is at work
            runs = runs.exclude(idempotency_key__gt="", task=self.conversation.task)
        return not runs.exclude(id__in=thread.kept.exclude(run=None).values("run")).exists()

    @property
    def _earlier(self) -> list[str]:
        return [_short(exchange.task, exchange.reply) for exchange in self.conversation.earlier]

    @property
    def _asked_with(self) -> str:
        return json_digest(self.idempotency_key) if self.idempotency_key else ""

    def _key(self, exchange: str) -> str:
        return json_digest([self.whose, exchange])


@prepared
def _candidates(key: str, length: int) -> QuerySet[Bookmark]:
    found = Bookmark.objects.filter(key=key, length__gte=length).select_related("thread", "run")
    return found.order_by("length", "-id")[:_CANDIDATES]


@prepared
def _next_bookmark(thread_id: UUID, after: int) -> QuerySet[Bookmark]:
    return Bookmark.objects.filter(thread=thread_id, id__gt=after).order_by("id")[:1]


def _short(task: str, reply: str) -> str:
    return json_digest([task.strip(), reply.strip()])[:16]
