"""SQLite has one writer at a time. The others sleep and try again, so under load one of them can starve for seconds.

Threads of this process queue on a lock instead, and are woken the moment that it is their turn.
"""

import sqlite3
import threading
from collections import defaultdict
from contextlib import ExitStack, suppress
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_queue = threading.Lock()
_turn = threading.Lock()

# Each request has a thread of its own, and a new connection reads the whole schema. So a few are kept, by their file.
_MOST_IDLE = 4
_idle: defaultdict[str, list[sqlite3.Connection]] = defaultdict(list)


class DatabaseWrapper(base.DatabaseWrapper):
    # Such a connection skips the queue, so that it waits for one transaction and not for all of them.
    goes_first = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._held = ExitStack()
        self._may_be_reading = False

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self._may_be_reading = False
        with suppress(IndexError):
            return _idle[self.settings_dict["NAME"]].pop()
        return super().get_new_connection(conn_params)

    def chunked_cursor(self) -> Any:
        # One that is left half read would show the connection's next user the database as it was.
        self._may_be_reading = True
        return super().chunked_cursor()

    def close_if_unusable_or_obsolete(self) -> None:
        """Django calls this when a request ends."""
        idle = _idle[self.settings_dict["NAME"]]
        is_clean = self.connection and not (self.connection.in_transaction or self.errors_occurred)
        if is_clean and not (self._may_be_reading or self.in_atomic_block) and len(idle) < _MOST_IDLE:
            idle.append(self.connection)
            self.connection = None
        else:
            super().close_if_unusable_or_obsolete()

    def _start_transaction_under_autocommit(self) -> None:
        with ExitStack() as taken:
            for lock in (_turn,) if self.goes_first else (_queue, _turn):
                if not lock.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
                    raise OperationalError("database is locked")
                taken.callback(lock.release)
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
            self._held = taken.pop_all()

    def _commit(self) -> None:
        with self._held:
            super()._commit()  # type: ignore[misc]

    def _rollback(self) -> None:
        with self._held:
            super()._rollback()  # type: ignore[misc]

    def _close(self) -> None:
        with self._held:
            super()._close()  # type: ignore[misc]
