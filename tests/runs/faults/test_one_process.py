"""The default studio, whose broker dies with it."""

import signal

import pytest

from runs.models import CallSlot, Run
from tests.runs.teams import ring, ring_model, ring_path
from tests.support.model_server import Gate
from tests.support.waiting import wait_for


@pytest.mark.parametrize(("how", "lease"), [(signal.SIGKILL, "2"), (signal.SIGINT, "600")], ids=["kill", "ctrl-c"])
def test_runs_and_their_connections_place_outlive_the_process(make_studio, owner, model_server, how, lease):
    gate, answer = Gate(), ring_model()
    model_server.script(answer, ring_model(gate=gate))
    model_server.answer(answer)
    model_server.connect(max_calls=1, default=True)
    studio = make_studio({"SWARMSTUDIO_LEASE_SECONDS": lease})
    with studio.api(owner) as api:
        request = {"team": api.post("/api/v1/teams", json=ring()).json()["id"], "task": "x for 3 laps"}
        api.post("/api/v1/runs", json=request)
        gate.wait_for_caller()
        api.post("/api/v1/runs", json=request)
    wait_for(lambda: CallSlot.objects.count() == 2)

    studio.stop(how)
    assert "Traceback" not in studio.output
    studio.start()

    wait_for(lambda: not Run.objects.unfinished().exists())
    assert list(Run.objects.values_list("status", "node_history")) == [("completed", ring_path(3))] * 2
    assert len(model_server.requests) == 2 * 4 + 1
