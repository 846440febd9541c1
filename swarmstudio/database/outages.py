"""The ways in which a database can fail for a while. Any other error is a bug, and retrying it would hide it."""

import time
from enum import StrEnum

from swarmstudio.errors import Refused


class Outage(StrEnum):
    """Each value is the word that `/healthz` gives."""

    DOWN = "down"
    FULL = "full"
    READ_ONLY = "cannot write"

    def refusal(self) -> Refused:
        code, message = _EXPLANATIONS[self]
        return Refused(message, 503, code)


_PAUSED = "Runs under way are paused, and carry on by themselves once"
_EXPLANATIONS = {
    Outage.DOWN: ("unavailable", "The database does not answer. Try again in a moment."),
    Outage.FULL: (
        "disk_full",
        f"The database's disk is full, so nothing can be saved. {_PAUSED} an admin has freed some space.",
    ),
    Outage.READ_ONLY: (
        "cannot_write",
        f"Nothing can be saved: the database's disk may be full, read-only or failing. {_PAUSED} an admin fixes that.",
    ),
}

# For how long after a write failed this process goes on saying so. A paused run tries again much sooner.
_REMEMBERED_SECONDS = 2
_last_failed_write: tuple[float, Outage] | None = None


def note_failed_write(outage: Outage) -> None:
    global _last_failed_write
    _last_failed_write = time.monotonic(), outage


def blocking_writes() -> Outage | None:
    """What has just kept this process from writing, although it may be able to read."""
    if _last_failed_write is None:
        return None
    when, outage = _last_failed_write
    return outage if outage != Outage.DOWN and time.monotonic() - when < _REMEMBERED_SECONDS else None
