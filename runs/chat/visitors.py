"""Who is at a chat: someone with a guest token from the team's site, or with an id that the studio made up."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from uuid import UUID

from django.core import signing
from django.db.models import QuerySet
from django.http import Http404, HttpRequest

from runs.access import Guest
from runs.chat.models import TeamChat
from runs.guests.tokens import guest_for
from runs.models import Run
from swarmstudio import bounded
from swarmstudio.accounts.tokens import in_header
from swarmstudio.engine.graph import Graph
from swarmstudio.errors import Refused

_ANONYMOUS = "anonymous:"


def open_chats() -> QuerySet[TeamChat]:
    return TeamChat.objects.filter(enabled=True, team__deleted_at=None, team__owner__is_active=True)


def chat_or_404(key: str) -> TeamChat:
    chats = open_chats().select_related("team__published").defer("team__draft", "team__typed")
    if chat := chats.filter(key=key, team__published__isnull=False).first():
        bounded.work_for(chat.team.owner_id)
        return chat
    raise Http404("This chat is not available.")


def unfilled_inputs(chat: TeamChat) -> list[str]:
    """The inputs that only a guest token can fill. With any, there are no anonymous guests."""
    return list(Graph(chat.team.published.spec).required_inputs) if chat.team.published else []


def anonymous_token(chat: TeamChat) -> str:
    """It is signed and not stored, so visitors who never write leave nothing behind."""
    _require_anonymous_guests(chat)
    return _ANONYMOUS + _signer(chat).sign(secrets.token_hex(12))


def guest_at(chat: TeamChat, request: HttpRequest) -> Guest:
    token = in_header(request.headers.get("Authorization", ""))
    if token.startswith(_ANONYMOUS):
        try:
            guest_id = _signer(chat).unsign(token.removeprefix(_ANONYMOUS))
        except signing.BadSignature:
            pass
        else:
            _require_anonymous_guests(chat)
            return Guest(chat.team, guest_id, anonymous=True)
    elif (guest := guest_for(token)) and guest.team.id == chat.team_id:
        return guest
    raise Refused("This chat has expired. Reload the page that you opened it from.", 401, "unauthorized")


def _signer(chat: TeamChat) -> signing.Signer:
    return signing.Signer(salt=f"runs.chat.anonymous {chat.team_id}")


def _require_anonymous_guests(chat: TeamChat) -> None:
    if unfilled_inputs(chat):
        raise Refused("This chat is for signed-in customers. Please open it from their site.", 403, "token_needed")


@dataclass(frozen=True)
class AtChat:
    """Follows the runs that it was given while the chat is on and its token holds. Anonymous guests share one check."""

    chat: int
    token: str = field(repr=False)  # empty for an anonymous guest

    def may_see(self, run_ids: Collection[UUID]) -> set[UUID]:
        if self.token and guest_for(self.token) is None:
            return set()
        runs = Run.objects.filter(id__in=run_ids, team__chat__in=open_chats().filter(id=self.chat))
        return set(runs.order_by().values_list("id", flat=True))


def watcher_at(chat: TeamChat, request: HttpRequest) -> AtChat:
    """For a request that `guest_at` has let in."""
    token = in_header(request.headers.get("Authorization", ""))
    return AtChat(chat.id, "" if token.startswith(_ANONYMOUS) else token)
