import re

import pytest

from designer.actions import share
from runs.actions import fork_run
from runs.models import Memory
from swarmstudio.engine.forks import Change
from tests.runs.teams import KEEPER
from tests.support.model_server import Say, call
from tests.support.runs import finish

NOTE = Say(call("remember", key="seat", value="aisle"), call("remember", key="diet", value="vegan", scope="user"))


@pytest.fixture
def first(owner, run_now, model_server):
    model_server.connect(default=True)
    model_server.script(NOTE)
    model_server.answer(lambda seen: "Noted.")
    return run_now(owner, KEEPER)


@pytest.fixture
def recalled(model_server):
    """What the latest call was shown as remembered."""
    return lambda: set(re.findall(r"(?m)^- \w+: (\w+)$", model_server.requests[-1].text))


def test_each_memory_reaches_only_its_thread_or_its_user_with_that_team(owner, teammate, run_now, first, recalled):
    share(first.team, owner, "teammate")

    run_now(owner, first.version, thread=first.thread)
    assert recalled() == {"aisle", "vegan"}
    run_now(owner, first.version)
    assert recalled() == {"vegan"}
    run_now(teammate, first.version)
    assert recalled() == set()
    run_now(owner, KEEPER)
    assert recalled() == set()


def test_deleted_memory_comes_back_neither_in_the_thread_nor_in_a_fork(owner, run_now, first, recalled):
    Memory.objects.all().delete()

    run_now(owner, first.version, thread=first.thread)
    assert recalled() == set()
    finish(fork_run(first, owner, Change(turn=1, next="a")))
    assert recalled() == set()
    assert not Memory.objects.exists()


def test_a_fork_copies_the_threads_memory_but_not_another_users_own(staff, first, recalled):
    fork = fork_run(first, staff, Change(turn=1, next="a"))
    finish(fork)

    assert recalled() == {"aisle"}
    assert list(staff.memories.values_list("thread", "value")) == [(fork.thread_id, "aisle")]


def test_an_eval_neither_sees_nor_changes_the_users_memory(owner, run_now, first, model_server):
    model_server.script(Say(call("remember", key="diet", value="made up", scope="user")))

    run_now(owner, first.version, source="eval")

    assert "vegan" not in model_server.requests[-1].text
    assert Memory.objects.get(thread=None).value == "vegan"


def test_a_chat_completions_memory_is_its_users_and_with_no_user_only_its_threads(
    owner, run_now, first, model_server, recalled
):
    def told(guest, *replies):
        model_server.script(*replies)
        return run_now(owner, first.version, source="openai", guest=guest)

    def noting(value):
        return Say(call("remember", key="name", value=value, scope="user"))

    told("a", noting("Ada"))
    nameless = told("", noting("Nobody"))
    for guest, facts in (("a", {"Ada"}), ("b", set()), ("", set())):
        told(guest)
        assert recalled() == facts
    finish(fork_run(nameless, owner, Change(turn=1, next="a")))
    assert recalled() == {"Nobody"}
    run_now(owner, first.version)
    assert recalled() == {"vegan"}
