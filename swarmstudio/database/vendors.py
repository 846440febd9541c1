"""The one place that asks which database this is."""

from contextlib import AbstractContextManager
from typing import Protocol

from django.db import Error, connection

from swarmstudio.database import postgresql
from swarmstudio.database.outages import Outage
from swarmstudio.database.sqlite import vendor as sqlite


class Vendor(Protocol):
    def outage(self, error: Error) -> Outage | None: ...

    def give_back_connection(self) -> None:
        """For a thread that is about to wait, or has finished its work."""

    def limit_idle_transaction(self, seconds: float) -> None:
        """Have the server end this transaction if the process stays silent for so long."""

    def lock(self, name: str) -> None:
        """Keep out every other transaction that locks this name, until this one ends."""

    def snapshot(self) -> AbstractContextManager[None]:
        """Inside it, every table reads as it was at one instant, while the studio goes on writing."""

    def migration_lock(self) -> AbstractContextManager[None]:
        """Held by one process at a time, outside any transaction."""

    def make_first_tables(self) -> None:
        """Bring an empty database up to date, if there is a quicker way than its migrations."""

    def mark_in_use(self) -> None:
        """For as long as this process lives."""

    def is_used_by_others(self) -> bool:
        """Ask while holding the migration lock."""

    def enable_shrinking(self) -> None:
        """Have deletions give their space back from now on. Outside any transaction."""

    def give_back_space(self) -> None:
        """For a transaction that deletes what a person wants gone."""


def vendor() -> Vendor:
    if connection.vendor == "postgresql":
        return postgresql
    return sqlite
