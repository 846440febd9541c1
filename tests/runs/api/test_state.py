from designer import gallery
from swarmstudio.engine import teamfile
from tests.runs.api.test_runs import finished, start
from tests.support.model_server import Call, Say, handoff


def test_state_lasts_for_the_thread_and_goes_with_the_run_that_saved_it(transactional_db, api, model_server):
    team = api.team(teamfile.dump(gallery.find("airline-desk").document))
    model, ok = model_server.connect(), '{"ok": true}'

    def send(*replies, **body):
        model_server.script(*replies)
        return finished(api, start(api, team, model=model, **body))

    verify = Say("", Call("verify_booking", {"code": "K7Q2LM", "customer": "c-2002"}))
    first = send(ok, verify, "Which seat?", inputs={"customer": "c-1001"})
    booking = {"verified": True, "code": "K7Q2LM", "flight": "SW204"}
    assert (first["node_history"], first["state"]) == (["triage"], {"booking": booking})

    blocked = send('{"ok": false}', task="A poem, please.", thread=first["thread"])
    assert (blocked["status"], blocked["reason"], blocked["node_history"]) == ("completed", "blocked", [])
    assert (blocked["output"], blocked["state"]) == (
        "I can only help with your flights, bookings and seats.",
        first["state"],
    )

    last = send(ok, Say("One moment.", handoff("seats")), "12A is free.", thread=first["thread"])
    assert (last["output"], list(last["state"])) == ("One moment.\n\n12A is free.", ["booking", "free_seats"])
    assert "poem" not in str(model_server.requests[-1].body)

    api.delete(f"/runs/{first['id']}")
    assert api.get(f"/runs/{last['id']}").json()["state"]["booking"] == {"verified": False}
