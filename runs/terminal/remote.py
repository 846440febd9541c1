"""The REST API of the studio at `SWARMSTUDIO_URL`, for a command that runs elsewhere."""

import time
from typing import Any

import httpx
from django.conf import settings

from swarmstudio import environment
from swarmstudio.errors import Refused

# Long enough for a studio to be restarted under a command that waits for an eval.
PATIENCE_SECONDS = 120


class RemoteStudio:
    def __init__(self) -> None:
        self.address, token = settings.PUBLIC_URL, environment.text("SWARMSTUDIO_TOKEN")
        if not (self.address and token):
            raise Refused("Set SWARMSTUDIO_URL to the studio's address, and SWARMSTUDIO_TOKEN to your API token there.")
        if not (token.isascii() and token.isprintable()):
            raise Refused("SWARMSTUDIO_TOKEN holds characters that no token has.")
        headers = {"Authorization": f"Bearer {token}"}
        self._http = httpx.Client(base_url=f"{self.address}/api/v1", headers=headers, timeout=PATIENCE_SECONDS)

    def send(self, method: str, path: str, **content: Any) -> Any:
        """The answer's JSON. Raises Refused, with the studio's own message if it gave one."""
        try:
            answer = self._http.request(method, path, **content)
        except httpx.HTTPError as error:
            raise Refused(f"The studio at {self.address} cannot be reached: {error}", 503) from None
        try:
            body = answer.json()
            if answer.is_success:
                return body
            message = body["error"]["message"]
        except (ValueError, KeyError, TypeError):
            moved = f" It points to {answer.headers['Location']}." if "Location" in answer.headers else ""
            message = f"{self.address} answered {answer.status_code}, and not as a studio's API does.{moved}"
        raise Refused(message, answer.status_code)

    def read(self, path: str) -> Any:
        """Waits out a studio that is down or busy."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return self.send("GET", path)
            except Refused as refusal:
                if refusal.status not in (429, 502, 503, 504) or time.monotonic() > deadline:
                    raise
            time.sleep(2)
