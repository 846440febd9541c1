import pytest
from django.http import Http404

from runs import spend
from runs.access import run_or_404, runs_for
from runs.actions import answer_run, cancel_run, delete_run, fork_run, start_run
from runs.models import EventRow, Lease, Order, Run, Thread
from runs.store import log
from swarmstudio.engine.events import Answered
from swarmstudio.engine.forks import Change
from swarmstudio.errors import Refused
from tests.runs.teams import PAIR, SIGN_OFF, SOLO, version_of
from tests.support.model_server import Fail, Say, handoff
from tests.support.runs import finish

SETTLING = ["run_waiting", "run_ended"]


def test_a_run_is_seen_by_its_owner_and_staff_alone(owner, stranger, staff):
    run = start_run(owner, version_of(owner, SOLO), "Go.")

    assert [runs_for(user).count() for user in (owner, staff, stranger)] == [1, 1, 0]
    for attempt in (
        lambda: run_or_404(owner, "not an id"),
        lambda: cancel_run(run, stranger),
        lambda: delete_run(run, stranger),
        lambda: fork_run(run, stranger, Change(turn=1)),
        lambda: answer_run(run, staff, Answered(id="q1", text="Yes")),
    ):
        with pytest.raises(Http404):
            attempt()


def test_the_row_sums_up_the_log(owner, run_now, model_server):
    model = model_server.connect(default=True, price=(1000, 2000))
    model_server.script(Say(handoff("b")), Say(handoff("a")), Say(handoff("b")), "Done.")

    run = run_now(owner, PAIR)

    assert (run.status, run.reason, run.output, run.end_node) == ("completed", "answered", "Done.", "b")
    assert (run.turns, run.model_calls, run.input_tokens, run.output_tokens) == (4, 4, 40, 20)
    assert run.edges == [["handoff", "a", "b", 2], ["handoff", "b", "a", 1]]
    assert run.agents["a"] | {"seconds": 0} == pytest.approx(
        {"turns": 2, "seconds": 0, "model_calls": 2, "input_tokens": 20, "output_tokens": 10, "cost": 0.04}
    )
    assert {("agent", "a"), ("agent", "b"), ("model", model)} <= set(run.tags.values_list("kind", "value"))
    assert run.created <= run.started <= run.ended
    assert not Lease.objects.exists()


def test_an_answer_wakes_a_waiting_run_and_a_second_changes_nothing(owner, run_now):
    run = run_now(owner, SIGN_OFF)
    [question] = run.pending
    assert (run.status, run.lease.worker) == ("waiting", "")

    answer_run(run, owner, Answered(id=question["id"], text="yes"))
    assert (run.status, run.pending) == ("queued", [])
    answer_run(run, owner, Answered(id=question["id"], text="No"))
    finish(run)
    answer_run(run, owner, Answered(id=question["id"], text="No"))

    assert (run.status, run.output) == ("completed", "Yes")
    assert [event.type for event in log.read(run.id) if event.type in SETTLING] == SETTLING
    assert not Order.objects.exists()


@pytest.mark.parametrize(("id", "text", "cause"), [("q1", "Maybe", "Yes, No"), ("q9", "Yes", "never asked")])
def test_an_answer_that_does_not_fit_leaves_the_run_waiting(owner, run_now, id, text, cause):
    run = run_now(owner, SIGN_OFF)

    with pytest.raises(Refused, match=cause):
        answer_run(run, owner, Answered(id=id, text=text))

    assert Run.objects.get().status == "waiting"


def test_a_run_with_no_worker_is_stopped_on_the_spot(owner, staff, run_now):
    waiting = run_now(owner, SIGN_OFF)
    queued = start_run(owner, waiting.version, "Go.")

    for run in (waiting, queued, queued):
        cancel_run(run, staff)
        assert (run.status, run.reason, run.pending) == ("cancelled", "cancelled", [])
        assert [event.type for event in log.read(run.id)].count("run_ended") == 1

    assert "staff" in queued.message
    assert [event.type for event in log.read(waiting.id) if event.type in SETTLING] == SETTLING


def test_only_an_ended_run_can_be_deleted_and_its_thread_goes_with_it(owner):
    run = start_run(owner, version_of(owner, SOLO), "Go.")
    with pytest.raises(Refused, match="Stop it first"):
        delete_run(run, owner)

    delete_run(cancel_run(run, owner), owner)

    assert (Run.objects.count(), EventRow.objects.count(), Thread.objects.count()) == (0, 0, 0)


def test_a_fork_is_its_makers_and_repeats_and_pays_for_nothing(owner, staff, run_now, model_server):
    model_server.connect(default=True, price=(100_000, 0))
    model_server.script(Say(handoff("b")), "First ending.", "Second ending.")
    source = run_now(owner, PAIR)
    before = log.lines(source.id)

    fork = fork_run(source, staff, Change(turn=1))
    assert (fork.status, fork.node_history, fork.forked_at_turn) == ("queued", ["a"], 1)
    finish(fork)

    assert (fork.owner, fork.forked_from, fork.output) == (staff, source, "Second ending.")
    assert fork.thread_id != source.thread_id
    assert (len(model_server.requests), log.lines(source.id)) == (3, before)
    assert (fork.cost, spend.this_month(staff.id), spend.this_month(owner.id)) == pytest.approx((1, 1, 2))


def test_a_failed_run_is_continued_and_a_bad_fork_names_its_cause(owner, run_now, model_server):
    model_server.connect(default=True)
    model_server.script(Fail(401, "no key"), "Back again.")
    failed = run_now(owner, SOLO)
    assert failed.reason == "model_error"
    with pytest.raises(Refused, match="no turn 7"):
        fork_run(failed, owner, Change(turn=7))

    fork = fork_run(failed, owner, Change())
    finish(fork)

    assert (fork.status, fork.output) == ("completed", "Back again.")
