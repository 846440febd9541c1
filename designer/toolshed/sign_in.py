"""Signing the studio in to an MCP server with OAuth, and out again. This module loads the MCP SDK."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from mcp.client.oauth import OAuthError, PreRegistrationRequiredError

from designer.toolshed import actions
from designer.toolshed.models import McpServer
from designer.toolshed.supply import oauth_access
from swarmstudio.errors import Refused
from swarmstudio.text import shorten
from swarmstudio.tools.mcp import oauth

_REASONS = {
    "access_denied": "Access was not granted.",
    "insecure_server_url": "OAuth needs https or localhost, for the MCP server and for this studio (SWARMSTUDIO_URL).",
}


@dataclass(frozen=True)
class Registration:
    """What an admin needs to register the studio by hand, where the authorization server does not let it register."""

    issuer: str
    redirect_uri: str


def start(server: McpServer, redirect_uri: str, session: str) -> str | Registration:
    """The address at which the admin signs in. Only this browser session can finish. Raises Refused."""
    auth = oauth.auth(server.address, oauth_access(server), redirect_uri)
    with _explained(server):
        try:
            return asyncio.run(auth.start_authorization(session_id=session)).url
        except PreRegistrationRequiredError as error:
            return Registration(error.issuer, error.redirect_uri)


def finish(server: McpServer, callback_url: str, session: str) -> None:
    """Raises Refused. A second visit to the same address changes nothing."""
    app = oauth.app(server.address, oauth_access(server))
    with _explained(server):
        asyncio.run(app.finish_authorization(callback_url, user_id=oauth.ACCOUNT, session_id=session))
    actions.mark_signed_in(server)


def sign_out(server: McpServer) -> bool:
    """The studio forgets the tokens. False if the authorization server may still honour them."""
    revoked = not server.signed_in
    if server.signed_in:
        with suppress(OAuthError):
            revoked = asyncio.run(oauth.auth(server.address, oauth_access(server)).delete_tokens())
    actions.forget_sign_in(server)
    return revoked


@contextmanager
def _explained(server: McpServer) -> Iterator[None]:
    try:
        yield
    except OAuthError as error:
        why = _REASONS.get(error.reason) or f"{shorten(str(error), 500).rstrip('.')}."
        raise Refused(f"{server.name} could not be connected. {why}") from None
