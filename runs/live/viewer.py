"""Who is at the other end of a socket. It is asked again and again, since access can end while the socket is open."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, parse_cookie

from runs.access import Guest, TeamActor, runs_for
from runs.guests.tokens import actor_for
from swarmstudio.accounts import tokens
from swarmstudio.environment import host_of
from swarmstudio.errors import Refused


@dataclass(frozen=True)
class Viewer:
    token: str = ""
    session: str = ""

    @classmethod
    def of(cls, headers: Mapping[str, str]) -> Self:
        if token := tokens.in_header(headers.get("authorization", "")):
            return cls(token=token)
        return cls(session=parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME, ""))

    def may_see(self, run_ids: Collection[UUID]) -> set[UUID]:
        actor = self.actor()
        return set(runs_for(actor).filter(id__in=run_ids).order_by().values_list("id", flat=True)) if actor else set()

    def actor(self) -> User | TeamActor | None:
        if self.token:
            try:
                actor = actor_for(self.token)
            except Refused:
                return None
            return None if isinstance(actor, Guest) else actor  # events hold prompts and tools' results
        if not self.session.isalnum():
            return None
        request = HttpRequest()
        request.session = SessionStore(self.session)
        user = auth.get_user(request)
        return user if isinstance(user, User) else None


def is_from_our_pages(headers: Mapping[str, str]) -> bool:
    """A browser always names the page that opens a socket; a program names none. Another port is another site."""
    origin = headers.get("origin")
    if origin is None or (settings.PUBLIC_URL and origin == settings.PUBLIC_URL):
        return True
    try:
        url = urlsplit(origin)
    except ValueError:
        return False
    return url.netloc == headers.get("host") and host_of(origin) in settings.ALLOWED_HOSTS
