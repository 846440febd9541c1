"""The authorization code flow with PKCE, on Authlib. The views import this when it is first used."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import lru_cache

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import DjangoOAuth2App, OAuth
from django.http import HttpRequest
from django.urls import reverse
from joserfc.errors import JoseError
from requests import RequestException

from swarmstudio.errors import Refused
from swarmstudio.sign_on.claims import Claims
from swarmstudio.sign_on.config import SignOnConfig
from swarmstudio.text import shorten
from swarmstudio.web.requests import studio_address

TIMEOUT_SECONDS = 10
# So that a key which the provider has withdrawn stops working.
KEEP_METADATA_SECONDS = 3600

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Purpose:
    """Why a browser was sent to the provider. It stays in the session, beside the state and the nonce."""

    next_page: str
    connecting: int | None = None  # the user whose account is to be connected


def begin(config: SignOnConfig, request: HttpRequest, purpose: Purpose) -> str:
    """Gives the address at the provider to which the browser goes."""
    client, callback = _client(config), studio_address(request) + reverse("sign_on:callback")
    with _explained(config):
        sent = client.create_authorization_url(callback)
    client.save_authorize_data(request, redirect_uri=callback, purpose=asdict(purpose), **sent)
    return str(sent["url"])


def finish(config: SignOnConfig, request: HttpRequest) -> tuple[Claims, Purpose]:
    client = _client(config)
    # Before anything else, so that a link from elsewhere cannot put its own words on the page as an error.
    begun = client.framework.get_state_data(request.session, request.GET.get("state"))
    if not begun and "error" in request.GET:
        raise Refused("The provider did not log you in. Try again.", 403, "sign_on_failed")
    if not begun:
        raise Refused("That login has expired, was used, or began in another browser. Try again.", 400, "stale_login")
    with _explained(config):
        token = client.authorize_access_token(request)
        if not (id_token := token.get("userinfo")):
            raise ValueError("it sent no ID token")
        # Many providers keep the address and the groups out of the ID token.
        user_info = client.userinfo(token=token) if client.server_metadata.get("userinfo_endpoint") else {}
    return Claims.read(config, id_token, user_info), Purpose(**begun["purpose"])


@contextmanager
def _explained(config: SignOnConfig) -> Iterator[None]:
    try:
        yield
    except RequestException as error:
        logger.warning("The sign-on provider at %s failed: %s", config.issuer, error)
        message = f"The provider at {config.issuer} gave no usable answer. Try again; the server's log has the cause."
        raise Refused(message, 502, "sign_on_failed") from error
    except (AuthlibBaseError, JoseError, ValueError, RuntimeError) as error:
        logger.warning("A login through %s failed: %r", config.issuer, error)
        raise Refused(f"The login did not succeed: {shorten(str(error), 300)}", 403, "sign_on_failed") from error


def _client(config: SignOnConfig) -> DjangoOAuth2App:
    return _client_in_period(config, int(time.monotonic() // KEEP_METADATA_SECONDS))


@lru_cache(maxsize=1)
def _client_in_period(config: SignOnConfig, period: int) -> DjangoOAuth2App:
    client: DjangoOAuth2App = OAuth().register(
        "provider",
        client_id=config.client_id,
        client_secret=config.client_secret,
        server_metadata_url=f"{config.issuer}/.well-known/openid-configuration",
        client_kwargs={"scope": config.scopes, "code_challenge_method": "S256", "default_timeout": TIMEOUT_SECONDS},
    )
    return client
