"""What review does on a worker's sweep, which comes every few seconds."""

from runs.history import search
from runs.review import actions

# Few enough that a sweep stays short, and that runs in progress never wait long for the database.
_DELETIONS_A_SWEEP = 50


def on_sweep(**_: object) -> None:
    search.repair_index()
    actions.delete_expired(_DELETIONS_A_SWEEP)
