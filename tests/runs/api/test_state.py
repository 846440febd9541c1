from django.db import connection
from django.test.utils import CaptureQueriesContext

from designer import gallery
from runs.actions import start_run
from runs.models import Run
from swarmstudio.engine import teamfile
from tests.runs.api.test_runs import finished, start
from tests.runs.teams import version_of
from tests.support.model_server import Call, Say, handoff
from tests.support.runs import finish


def test_state_lasts_for_the_thread_and_goes_with_the_run_that_saved_it(transactional_db, api, model_server):
    team = api.team(teamfile.dump(gallery.find("airline-desk").document))
    model, ok = model_server.connect(), '{"topic": "seats"}'

    def send(*replies, **body):
        model_server.script(*replies)
        return finished(api, start(api, team, model=model, **body))

    verify = Say("", Call("verify_booking", {"code": "K7Q2LM", "customer": "c-2002"}))
    first = send(ok, verify, "Which seat?", inputs={"customer": "c-1001"})
    booking = {"verified": True, "code": "K7Q2LM", "flight": "SW204"}
    assert (first["node_history"], first["state"]) == (["triage"], {"booking": booking})

    blocked = send('{"topic": "other"}', task="A poem, please.", thread=first["thread"])
    assert (blocked["status"], blocked["reason"], blocked["node_history"]) == ("completed", "blocked", [])
    assert (blocked["output"], blocked["state"]) == (
        "I can only help with your flights, bookings and seats.",
        first["state"],
    )

    last = send(ok, Say("One moment.", handoff("seats")), "12A is free.", thread=first["thread"])
    assert (last["output"], list(last["state"])) == ("One moment.\n\n12A is free.", ["booking", "free_seats"])
    assert "poem" not in str(model_server.requests[-1].body)

    def listed(limit):
        with CaptureQueriesContext(connection) as queries:
            items = api.get(f"/threads/{first['thread']}/runs?limit={limit}").json()["items"]
        return [run["state"] for run in items], len(queries)

    (states, queries), (_, queries_for_two) = listed(3), listed(2)
    assert (states, queries) == ([run["state"] for run in (first, blocked, last)], queries_for_two)

    api.delete(f"/runs/{first['id']}")
    assert api.get(f"/runs/{last['id']}").json()["state"]["booking"] == {"verified": False}


def test_a_run_knows_its_guest_its_id_and_an_inputs_default(transactional_db, owner):
    nodes = {"say": {"kind": "reply", "text": "{run.guest} {run.id} {run.task}"}}
    version = version_of(owner, {"name": "Echo", "inputs": {"plan": {"default": "basic"}}, "nodes": nodes})
    run = start_run(owner, version, "On {plan}.", guest="g1")
    finish(run)
    assert Run.objects.get().output == f"g1 {run.id} On basic."
