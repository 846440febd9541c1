import time

import pytest

from designer.connections import catalog
from runs.worker import caps


@pytest.fixture
def readings(monkeypatch):
    """Each reading gives a cap one dollar higher than the last."""
    made = []
    monkeypatch.setattr(catalog, "monthly_cap", lambda user: made.append(user) or len(made))
    monkeypatch.setattr(caps, "CAP_SECONDS", 3600)


async def test_a_users_runs_share_a_reading_but_a_new_run_gets_a_new_one(readings, owner, stranger):
    known, began = caps.Caps(), time.monotonic()
    assert [await known.of(user, began) for user in (owner, owner, stranger, owner)] == [1, 1, 2, 1]
    assert await known.of(owner, time.monotonic()) == 3
    assert await known.of(owner, began) == 3


async def test_an_old_reading_is_made_again(readings, monkeypatch, owner):
    known, began = caps.Caps(), time.monotonic()
    await known.of(owner, began)
    monkeypatch.setattr(caps, "CAP_SECONDS", 0)
    assert await known.of(owner, began) == 2
