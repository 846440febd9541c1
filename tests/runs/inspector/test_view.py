import json
from datetime import timedelta

from runs.actions import answer_run
from runs.inspector.projection import Projection
from runs.store import log
from swarmstudio.engine.events import Answered
from swarmstudio.engine.graph import Graph
from tests.runs.inspector.teams import desk, passing, swarm, team, trip
from tests.support.model_server import Say, call, delegate, handoff
from tests.support.runs import finish


def rows_of(run, events=None):
    return Projection(Graph(run.version.spec)).apply(events or log.read(run.id))["rows"]


def latest(rows, kind):
    return list({row["id"]: row for row in rows if row["kind"] == kind}.values())


def test_rows_are_the_same_however_the_events_arrive(played):
    run = played(desk(), *trip())
    events, whole = log.read(run.id), rows_of(run)
    for cut in range(1, len(events)):
        live, late = Projection(Graph(run.version.spec)), Projection(Graph(run.version.spec))
        first = live.apply(events[:cut])["rows"]
        late.skip(events[:cut])
        assert first == [row for row in whole if row["seq"] <= cut]
        assert first + live.apply(events[cut:])["rows"] == first + late.apply(events[cut:])["rows"] == whole


def test_an_event_costs_the_same_bytes_late_as_early(played):
    limits = {"max_handoffs": 100, "max_iterations": 100}
    run = played(swarm("a", "b", limits=limits), *passing(*"ba" * 40))
    rows = rows_of(run)
    starts = [row["seq"] for row in latest(rows, "turn")]

    def size(turn):
        return len(json.dumps([row for row in rows if starts[turn - 1] <= row["seq"] < starts[turn]]))

    assert size(78) < size(24) * 1.05


def test_tokens_and_cost_add_up_by_call_turn_agent_and_run(played):
    rows = rows_of(played(desk(), *trip()))
    assert [row["usage"]["input"] for row in latest(rows, "reply")] == [10] * 4
    assert [row["usage"]["output"] for row in latest(rows, "progress")] == [5, 10, 5]
    assert {row["node"]: row["usage"]["cost"] for row in latest(rows, "node")}["flight"] == 0.04
    assert latest(rows, "run")[0]["usage"] == {"calls": 4, "input": 40, "output": 20, "cost": 0.08, "partial": False}


def test_a_count_or_price_that_was_not_given_stays_unknown(played, model):
    rows = rows_of(played(desk(), Say(handoff("flight")), Say("Done.", usage=None), model=model.connect("unpriced")))
    assert latest(rows, "run")[0]["usage"] == {"calls": 2, "input": None, "output": None, "cost": None, "partial": True}


def test_a_reply_is_markdown_that_runs_and_loads_nothing(played):
    (reply,) = latest(rows_of(played(team("a"), "**Hi** <script>x()</script> ![p](http://127.0.0.1/p.png)")), "reply")
    assert "<strong>Hi</strong>" in reply["html"]
    assert "<script" not in reply["html"]
    assert "<img" not in reply["html"]


def test_every_delegate_answers_into_the_callers_next_turn(played):
    document = team("boss", "a", "b", edges=[{"from": "boss", "to": to, "kind": "delegate"} for to in "ab"])
    rows = rows_of(played(document, Say(delegate("a"), delegate("b")), "One.", "Two.", "Both."))
    hops = [(row["via"], row["from"], row["to"], row["turn"]) for row in latest(rows, "hop")]
    assert hops == [
        ("delegate", "boss", "a", 2),
        ("delegate", "boss", "b", 3),
        ("return", "a", "boss", 4),
        ("return", "b", "boss", 4),
    ]
    assert [(row["depth"], row["beside"]) for row in latest(rows, "turn")] == [(0, None), (1, None), (1, 2), (0, None)]


def test_a_day_of_waiting_takes_little_of_the_timeline(played, owner):
    run = played(desk(), Say(handoff("flight")), Say(call("ask_user", question="When?")), "Done.")
    finish(answer_run(run, owner, Answered(id=run.pending[0]["id"], text="Monday")))
    events = log.read(run.id)
    waited = next(event.seq for event in events if event.type == "run_waiting")
    for event in events[waited:]:
        event.at += timedelta(days=1)
    rows = rows_of(run, events)
    idle = latest(rows, "idle")[0]
    assert (idle["why"], round(idle["seconds"] / 3600)) == ("person", 24)
    assert rows[-1]["t"] < 600
