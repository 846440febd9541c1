import threading
from contextlib import suppress

import pytest
from django.db import OperationalError

from swarmstudio.database.config import database_in
from swarmstudio.database.sqlite import base
from tests.support.waiting import wait_for


@pytest.fixture
def connect(tmp_path, django_db_blocker, settings):
    def make(goes_first=False):
        config = settings.DATABASES["default"] | database_in("UNSET", tmp_path / "turns.sqlite3")
        made = base.DatabaseWrapper(config)
        made.goes_first = goes_first
        made.ensure_connection()
        return made

    with django_db_blocker.unblock():
        yield make


@pytest.mark.parametrize("ending", ["commit", "rollback", "close"])
def test_a_transaction_waits_its_turn_however_the_one_before_it_ends(connect, ending):
    def second():
        other = connect()
        other._start_transaction_under_autocommit()
        order.append("second")
        other.close()

    first, order, thread = connect(goes_first=True), [], threading.Thread(target=second)
    first._start_transaction_under_autocommit()
    thread.start()
    wait_for(base._queue.locked, "the second transaction to queue")
    order.append("first")
    getattr(first, ending)()
    thread.join(30)
    first.close()
    assert order == ["first", "second"]


def test_the_writer_skips_the_queue(connect):
    writer = connect(goes_first=True)
    with base._queue:
        writer._start_transaction_under_autocommit()
    assert writer.connection.in_transaction
    writer.close()


def test_a_transaction_that_cannot_begin_keeps_no_turn(connect):
    broken = connect()
    broken.connection.execute("BEGIN")
    with suppress(OperationalError):
        broken._start_transaction_under_autocommit()
    assert (base._queue.locked(), base._turn.locked()) == (False, False)
    broken.close()


def test_a_finished_requests_connection_serves_the_next_but_never_two_at_once(connect):
    ended = connect()
    kept = ended.connection
    ended.close_if_unusable_or_obsolete()
    second, third = connect(), connect()
    assert (ended.connection, second.connection is kept, third.connection is kept) == (None, True, False)
    second.close()
    third.close()


@pytest.mark.parametrize(
    "leave", [lambda left: left.connection.execute("BEGIN"), lambda left: left.chunked_cursor().execute("SELECT 1")]
)
def test_a_connection_that_may_hold_an_old_view_of_the_database_is_not_kept(connect, leave):
    ended = connect()
    spoilt = ended.connection
    leave(ended)
    ended.close_if_unusable_or_obsolete()
    following = connect()
    assert following.connection is not spoilt
    following.close()
