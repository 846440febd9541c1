"""Posting an event, signed as https://www.standardwebhooks.com says."""

import asyncio
import secrets
from base64 import b64encode
from uuid import UUID

from django.utils import timezone

from swarmstudio.engine.ports import ToolError
from swarmstudio.jobs.registry import TryAgain
from swarmstudio.tools.web.addresses import web_url

SECONDS = 15


def new_secret() -> str:
    return f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"


def post(url: str, secret: str, id: UUID, body: str, allowed_hosts: frozenset[str]) -> None:
    """Raises TryAgain unless the answer is a 2xx. A redirect is a failure: following it could lose the body."""
    # Imported here, so that a studio with no webhook does not load them.
    from standardwebhooks import Webhook

    from swarmstudio.tools.web import fetch

    now, name = timezone.now(), f"msg_{id.hex}"
    headers = {
        "webhook-id": name,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(name, now, body),
    }
    try:
        request = fetch.WebRequest("POST", web_url(url), headers, body, "application/json")
        answer = asyncio.run(asyncio.wait_for(fetch.send(request, allowed_hosts), SECONDS))
    except TimeoutError:
        raise TryAgain(f"No answer came within {SECONDS} seconds.") from None
    except ToolError as error:
        raise TryAgain(str(error)) from None
    if not 200 <= answer.status < 300:
        advice = " Redirects are not followed: use the final URL." if answer.location else ""
        raise TryAgain(f"It answered HTTP {answer.status}.{advice}")
