"""Checking an Apprise URL and sending to it. Both happen in a process of their own: see `apprise_process`."""

import json
import os
import subprocess
import sys
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from runs.notifications.messages import Notification

SECONDS = 60
# None of the studio's keys, and no proxy, which would be a way round the address rules.
_INHERITED = ("LD_LIBRARY_PATH", "PYTHONHOME", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE")


class ChannelFault(Exception):
    """Its message may quote the channel's server or name its recipients, so it is for admins."""


def service_of(url: str) -> str:
    return _ask({"url": url, "allowed_hosts": []})


def send(url: str, message: Notification, allowed_hosts: Collection[str]) -> None:
    if not url:
        raise ChannelFault("Its URL was lost with the studio’s secret key. Enter it again.")
    _ask({"url": url, "allowed_hosts": list(allowed_hosts), "message": asdict(message)})


def _ask(request: dict[str, Any]) -> str:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "runs.notifications.apprise_process"],
            input=json.dumps(request).encode(),
            capture_output=True,
            env={"PYTHONPATH": os.pathsep.join(sys.path), **inherited},
            timeout=SECONDS,
            check=True,
            start_new_session=True,  # Ctrl-C is for the studio
        )
    except subprocess.TimeoutExpired:
        raise ChannelFault(f"No answer came within {SECONDS} seconds.") from None
    except subprocess.CalledProcessError as error:
        raise ChannelFault(f"Apprise stopped with exit code {error.returncode}.") from None
    answer = json.loads(done.stdout.splitlines()[-1])
    if answer["problem"]:
        raise ChannelFault(answer["problem"])
    return str(answer["service"])
