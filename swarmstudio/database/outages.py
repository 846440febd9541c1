"""The ways in which a database can fail for a while. Any other error is a bug, and retrying it would hide it."""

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
