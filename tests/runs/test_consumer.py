"""The socket, on a real studio."""

import json
import uuid

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from runs.actions import start_run
from runs.models import Lease, Run
from runs.store import log
from tests.runs.teams import PAIR, SIGN_OFF, ring, ring_model, version_of
from tests.runs.viewing import Watcher, socket
from tests.support.model_server import Gate, Say, handoff
from tests.support.waiting import wait_for


def hand_to_studio(user, document, task="Go.", **options):
    """This process has a broker of its own, so the studio's sweeper is left to find the run."""
    run = start_run(user, version_of(user, document), task, **options)
    Lease.objects.filter(run=run).update(offered=None)
    return run


def stored(run):
    return [json.loads(line) for line in log.lines(run.id)]


def close_code(connection):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            connection.recv(60)
    return closed.value.rcvd.code


def test_early_late_and_returning_viewers_agree(studio, owner, model_server):
    first, second, token = Gate(), Gate(), studio.token(owner)
    model_server.script(Say(handoff("b"), gate=first), Say("The text 🙂 so far", pause=second))
    run = hand_to_studio(owner, PAIR, model=model_server.connect())
    early = Watcher(studio, run.id, token)
    wait_for(lambda: early.has("model_called"))

    first.release()
    wait_for(lambda: early.has("handoff") and early.text == "The text 🙂 so far")
    late = Watcher(studio, run.id, token)
    wait_for(lambda: late.text == "The text 🙂 so far")
    assert Run.objects.get().status == "running"
    second.release()

    assert early.all_events() == late.all_events() == stored(run)
    assert early.text == late.text
    with socket(studio, run.id, token, "?after=4") as returning:
        assert [event for frame in returning for event in json.loads(frame)["events"]] == stored(run)[4:]
        assert returning.close_code == 1000
    with socket(studio, run.id, token, "?view=1&after=4") as page:
        rows = [row for frame in page for row in json.loads(frame)["patch"]["rows"]]
        assert min(row["seq"] for row in rows) > 4
        assert rows[-1]["seq"] == len(stored(run))


def test_only_those_who_may_see_the_run_get_in_and_stay(studio, owner, stranger, staff):
    run, token = hand_to_studio(owner, SIGN_OFF), studio.token(owner)
    cookie = {"Cookie": "{name}={value}".format(**studio.session(owner))}
    for run_id, bearer, options in [
        (run.id, None, {}),
        (run.id, "wrong", {}),
        (run.id, studio.token(stranger), {}),
        (run.id, None, {"headers": cookie, "origin": "https://elsewhere.test"}),
        (run.id, None, {"headers": cookie, "origin": "http://127.0.0.1:1"}),
        (run.id, None, {"headers": cookie, "origin": "null"}),
        (run.id, token, {"query": "?after=soon"}),
        (uuid.uuid4(), token, {}),
        ("nonsense", token, {}),
    ]:
        with pytest.raises(InvalidStatus, match="403"), socket(studio, run_id, bearer, **options):
            pass

    with (
        socket(studio, run.id, None, headers=cookie, origin=studio.url) as page,
        socket(studio, run.id, token) as program,
        socket(studio, run.id, studio.token(staff)) as reviewer,
    ):
        assert [json.loads(one.recv(60))["events"][0]["seq"] for one in (page, program, reviewer)] == [1, 1, 1]
        staff.is_staff = False
        staff.save()
        owner.tokens.all().delete()
        assert (close_code(reviewer), close_code(program)) == (4403, 4403)
        assert page.ping().wait(60)
        owner.set_password("another long password")
        owner.save()
        assert close_code(page) == 4403
    assert "Traceback" not in studio.output


def test_a_viewer_that_stops_reading_holds_nobody_up_and_events_of_any_size_arrive(studio, owner, model_server):
    gate, token, answer = Gate(), studio.token(owner), ring_model(reasoning="x" * 1_100_000)
    model_server.script(lambda seen: Say(handoff("b", "lap-1"), gate=gate))
    model_server.answer(answer)
    run = hand_to_studio(owner, ring(), "x for 12 laps", model=model_server.connect())

    with socket(studio, run.id, token, max_queue=1, compression=None, close_timeout=0) as stalled:
        reader = Watcher(studio, run.id, token)
        gate.release()

        assert reader.all_events() == stored(run)
        assert [event for frame in stalled for event in json.loads(frame)["events"]] == stored(run)
