"""Who may open a websocket: a logged-in page of the studio itself, or a program with a token."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.db import DatabaseError
from django.http import HttpRequest, parse_cookie

from swarmstudio.accounts import tokens

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

RECHECK_SECONDS = 3.0
LOGIN_ENDED = 4401


class SocketLogin:
    """Puts the user in the scope, refuses everyone else, and closes the socket when its login or token ends."""

    def __init__(self, inner: Callable[..., Awaitable[None]]) -> None:
        self.inner = inner

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        user = await _user_of(headers)
        if user is None:
            await receive()
            await send({"type": "websocket.close", "code": LOGIN_ENDED})
            return
        watcher = asyncio.create_task(_close_when_login_ends(headers, send))

        async def send_while_logged_in(message: Message) -> None:
            if not watcher.done():
                await send(message)

        try:
            await self.inner({**scope, "user": user}, receive, send_while_logged_in)
        finally:
            watcher.cancel()


async def _close_when_login_ends(headers: dict[str, str], send: Send) -> None:
    while True:
        await asyncio.sleep(RECHECK_SECONDS)
        try:
            if await _user_of(headers) is None:
                break
        except DatabaseError:
            continue  # A database that is restarting has logged nobody out.
    await send({"type": "websocket.close", "code": LOGIN_ENDED})


@database_sync_to_async
def _user_of(headers: dict[str, str]) -> User | None:
    origin = headers.get("origin")
    if origin is not None and not _is_ours(origin, headers.get("host", "")):
        return None
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return tokens.user_for(token.strip())
    # A browser sends its cookies for any site that asks, so they count only beside our own Origin.
    return _session_user(headers.get("cookie", "")) if origin else None


def _is_ours(origin: str, host: str) -> bool:
    if urlsplit(settings.PUBLIC_URL).scheme == "https":
        return origin == settings.PUBLIC_URL
    return bool(origin) and origin in (settings.PUBLIC_URL, f"http://{host}")


def _session_user(cookies: str) -> User | None:
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME))
    user = auth.get_user(request)
    return user if isinstance(user, User) else None
