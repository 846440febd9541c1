import pytest

from designer.toolshed.actions import allow_host
from runs import dispatch
from runs.actions import cancel_run, start_run
from runs.models import CallSlot, Lease, Run
from runs.store import log
from runs.worker.host import Host
from runs.worker.local import LocalWorker
from runs.worker.sweeper import offer_again
from swarmstudio.engine.runner import driver
from tests.runs.teams import PAIR, SOLO, ring, ring_model, version_of
from tests.support.model_server import Gate, Say, handoff
from tests.support.runs import finish
from tests.support.waiting import wait_for

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def make_host():
    hosts = []
    yield lambda capacity=10: hosts.append(Host(capacity)) or hosts[-1]
    for host in hosts:
        host.stop()


def types(run):
    return [event.type for event in log.read(run.id)]


def test_stop_reaches_a_silent_call_and_keeps_what_had_streamed(owner, model_server):
    gate, heard = Gate(), []
    model_server.script(Say("Half a thought", pause=gate))

    class Listener:
        stored = close = lambda *_: None

        def follow(self, following):
            return self

        def streamed(self, turn, call, channel, text):
            heard.append(text)

    with LocalWorker([Listener()]) as worker:
        run = start_run(owner, version_of(owner, SOLO), "Go.", model=model_server.connect())
        wait_for(lambda: "thought" in "".join(heard))
        cancel_run(run, owner)
        assert worker.wait(30)

    assert Run.objects.get().status == "cancelled"
    assert [event.text for event in log.read(run.id) if event.type == "model_failed"] == ["Half a thought"]


def test_the_row_catches_up_while_a_call_is_silent(owner, model_server):
    model_server.script(Say(handoff("b")), Say(handoff("a")), Say(gate=Gate()))

    with LocalWorker():
        start_run(owner, version_of(owner, PAIR), "Go.", model=model_server.connect())
        wait_for(lambda: Run.objects.get().node_history == ["a", "b", "a"])

        assert Run.objects.get().status == "running"


def test_closing_hands_a_run_over_without_counting_a_loss(owner, model_server):
    gate = Gate()
    model_server.script(Say(handoff("b")), Say(gate=gate), "Done.")
    with LocalWorker():
        run = start_run(owner, version_of(owner, PAIR), "Go.", model=model_server.connect())
        gate.wait_for_caller()

    wait_for(lambda: Lease.objects.get().worker == "")
    assert Lease.objects.get().losses == 0
    finish(run)
    assert (run.node_history, run.output) == (["a", "b"], "Done.")


def test_a_fault_of_ours_ends_that_run_alone(owner, model_server, monkeypatch):
    real = driver.drive

    async def faulty(graph, state, world):
        await real(graph, state if state.start.task == "Fine." else None, world)

    monkeypatch.setattr(driver, "drive", faulty)
    model_server.answer(lambda seen: "Done.")
    version, model = version_of(owner, SOLO), model_server.connect()
    runs = [start_run(owner, version, task, model=model) for task in ("Broken.", "Fine.")]

    finish(*runs)

    assert [(run.status, run.reason) for run in runs] == [("failed", "worker_lost"), ("completed", "answered")]
    assert "AttributeError" in runs[0].message


def test_a_stand_in_replies_for_a_tool_that_is_not_repeatable(owner, run_now, model_server, website):
    allow_host("api.test")
    model_server.answer(ring_model())

    run = run_now(owner, ring(website.url()), "x for 0 laps", model=model_server.connect(), stand_ins={"book": "Held."})

    assert [event.result for event in log.read(run.id) if event.type == "tool_finished"] == ["Held."]
    assert website.requests == []


def test_a_connections_limit_holds_across_workers(owner, model_server, make_host):
    gate = Gate()
    model_server.answer(ring_model(delay=0.05, gate=gate))
    version, model, hosts = version_of(owner, ring()), model_server.connect(max_calls=2), [make_host(), make_host()]
    runs = [start_run(owner, version, "x for 2 laps", model=model) for _ in range(6)]

    carrying = [host.submit(host.carry(run.id)) for host, run in zip(hosts * 3, runs, strict=True)]
    model_server.wait_for_requests(2)
    wait_for(lambda: CallSlot.objects.count() == len(runs), "every run to ask for a slot")
    gate.release()
    for carried in carrying:
        carried.result(120)

    assert set(Run.objects.values_list("status", flat=True)) == {"completed"}
    assert model_server.most_at_once == 2
    assert any("model_queued" in types(run) for run in runs)
    assert not CallSlot.objects.exists()


def test_slots_go_in_order_but_to_people_before_evals(owner, model_server):
    gate = Gate()
    model_server.answer(lambda seen: Say("Done.", gate=gate))
    version, model = version_of(owner, SOLO), model_server.connect(max_calls=1)

    with LocalWorker() as worker:
        for count, task in enumerate(["eval 1", "eval 2", "person 1", "stopped", "person 2"], 1):
            start_run(owner, version, task, model=model, background=task.startswith("eval"))
            wait_for(lambda count=count: CallSlot.objects.count() == count)
        cancel_run(Run.objects.get(task="stopped"), owner)
        wait_for(lambda: CallSlot.objects.count() == 4)
        gate.release()
        assert worker.wait(60)

    order = [
        next(task for task in ("eval 1", "eval 2", "person 1", "person 2") if task in seen.text)
        for seen in model_server.requests
    ]
    assert order == ["eval 1", "person 1", "person 2", "eval 2"]


def test_evals_get_at_most_half_of_a_worker(owner, model_server, make_host):
    model_server.answer(lambda seen: Say(gate=Gate()) if "eval" in seen.text else "Done.")
    version, model, host = version_of(owner, SOLO), model_server.connect(), make_host(2)
    first, second = (start_run(owner, version, "eval", model=model, background=True) for _ in range(2))
    host.submit(host.carry(first.id))
    model_server.wait_for_requests(1)

    host.carry_and_wait(second.id)
    host.carry_and_wait(start_run(owner, version, "Go.", model=model).id)

    assert list(Run.objects.order_by("created").values_list("status", flat=True)) == ["running", "queued", "completed"]


def test_the_sweeper_sends_only_what_there_is_room_for_and_people_first(owner, monkeypatch):
    sent = []
    monkeypatch.setattr(dispatch, "send", lambda run_id: sent.append(run_id) or True)
    version = version_of(owner, SOLO)
    evals = [start_run(owner, version, "eval", background=True) for _ in range(3)]
    lost, _still_in_the_queue = (start_run(owner, version, "Go.") for _ in range(2))
    Lease.objects.filter(run=lost).update(offered=None)
    sent.clear()

    offer_again(0, 1, True)
    assert sent == []
    offer_again(10, 1, True)
    assert sent == [lost.id, evals[0].id]
