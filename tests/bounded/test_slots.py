import asyncio
import threading
from contextlib import ExitStack

from swarmstudio import bounded


def ask(slots, user, times=1):
    """For each request, what gives it up and whether it has been granted."""
    bounded.work_for(user)
    stacks = [ExitStack() for _ in range(times)]
    return [(stack, stack.enter_context(slots.place_in_line())) for stack in stacks]


def held(requests):
    return sum(granted.done() and not granted.cancelled() for _, granted in requests)


async def test_each_user_leaves_slots_for_the_next():
    slots = bounded.FairSlots(16)
    requests = [ask(slots, user, 100) for user in "abcdef"]
    assert list(map(held, requests)) == [8, 4, 2, 1, 1, 0]


async def test_a_freed_slot_goes_to_users_in_turn():
    slots = bounded.FairSlots(1)
    first, second = ask(slots, "a", 3), ask(slots, "b", 1)
    first[0][0].close()
    first[1][0].close()
    assert (held(second), held(first[2:])) == (1, 0)


async def test_giving_up_a_wait_loses_no_slot():
    slots = bounded.FairSlots(1)
    holder, quitter, last = ask(slots, "a", 3)
    quitter[0].close()
    holder[0].close()
    assert held([last]) == 1


async def test_a_cancelled_call_keeps_its_thread_from_its_own_user_alone():
    threads, started, finish = bounded.FairThreads(2, "test"), threading.Event(), threading.Event()
    bounded.work_for("a")
    stuck = asyncio.create_task(threads.run(lambda: started.set() or finish.wait()))
    await asyncio.to_thread(started.wait)
    stuck.cancel()
    again = asyncio.create_task(threads.run(finish.is_set))
    bounded.work_for("b")
    assert await threads.run(abs, -1) == 1
    finish.set()
    assert await again
