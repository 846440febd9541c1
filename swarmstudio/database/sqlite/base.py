"""SQLite has one writer at a time. The others sleep and try again, so under load one of them can starve for seconds.

Threads of this process queue on a lock instead, and are woken the moment that it is their turn.
"""

import threading
from contextlib import ExitStack
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_queue = threading.Lock()
_turn = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    # Such a connection skips the queue, so that it waits for one transaction and not for all of them.
    goes_first = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._held = ExitStack()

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
