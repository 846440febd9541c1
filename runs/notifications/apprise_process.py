"""One call of Apprise: reads a request from `channels`, and writes how it went.

Apprise's services each open their own sockets, so the address rules can only be kept by an audit hook, which holds
for a whole process. A process of its own also keeps Apprise out of the workers' memory, and can be timed out.
"""

import json
import sys
import threading
from collections.abc import Collection
from typing import Any

from apprise import Apprise, AppriseAsset
from yarl import URL

from swarmstudio.redaction import Redactor
from swarmstudio.tools.web.addresses import is_public, matches, why_refused


class AddressRules(threading.local):
    """An audit hook that judges the very address that a socket is about to use."""

    name = ""  # the host that this thread last looked up

    def __init__(self, allowed_hosts: Collection[str], refusals: list[str]) -> None:
        self._allowed_hosts, self._refusals = allowed_hosts, refusals

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.getaddrinfo":
            self.name = arguments[0]
        elif event in ("socket.connect", "socket.sendto", "socket.sendmsg") and arguments[1] is not None:
            self._judge(arguments[1])

    def _judge(self, address: Any) -> None:
        if not isinstance(address, tuple):
            raise PermissionError("A channel cannot use a local socket.")
        url = URL.build(scheme="tcp", host=self.name or address[0], port=address[1])
        if not (matches(url, self._allowed_hosts) or _is_public_number(address[0])):
            self._refusals.append(why_refused(url))
            raise PermissionError(self._refusals[-1])


def _is_public_number(host: str) -> bool:
    try:
        return is_public(host)
    except ValueError:  # a name, which the system would look up where we cannot see the result
        return False


def answer(request: dict[str, Any]) -> dict[str, str]:
    refusals: list[str] = []
    sys.addaudithook(AddressRules(request["allowed_hosts"], refusals))
    asset = AppriseAsset(app_id="Swarm Studio", app_desc="Swarm Studio", image_url_mask="", image_url_logo="")
    service = Apprise.instantiate(request["url"], asset=asset)
    if service is None:
        return {"problem": "Apprise cannot use this URL. Check its scheme, and that no part is missing."}
    if message := request.get("message"):
        sender = Apprise(service, asset=asset)
        result = sender.notify(message["body"], message["title"], message["kind"], body_format="text")
        if not result:
            said = " ".join(dict.fromkeys(refusals or [entry.message for entry in result.logs()]))
            hidden = Redactor([("password", service.password)] if service.password else [])
            return {"problem": hidden.redact(said) or "The service did not take the message."}
    return {"problem": "", "service": str(service.service_name)}


if __name__ == "__main__":
    print(json.dumps(answer(json.load(sys.stdin))))
